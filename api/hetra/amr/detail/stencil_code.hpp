// Turns a stencil into a kernel over a table of boxes, which lie one after another in a field.
#pragma once

#include <hetra/amr/field.hpp>

#include <functional>
#include <span>
#include <string_view>

namespace hetra::amr::detail {

// A kernel's indices count from a corner of its box, with z first. These arrays have x first.
struct BoxPlace {
  int corner;  // the offset of that corner in a field
  int row;
  int plane;
  int low[3];  // its cell in the level
  // For ghost cells beyond the domain: the direction that leads away from it, and the corner's
  // depth.
  int outward[3];
  int depth;
};
HETRA_STRUCT(BoxPlace, corner, row, plane, low, outward, depth);

struct StencilRow {
  TableBox box;
  BoxPlace place;
};
HETRA_STRUCT(StencilRow, box, place);

using StencilTable = BoxTable<StencilRow>;

struct Coordinates {
  double origin[3];
  double spacing[3];
};
HETRA_STRUCT(Coordinates, origin, spacing);

// AVX2 converts only integers of 32 bits.
auto centre_along(int axis, const auto& index, const auto& box, const auto& mesh) {
  return mesh.origin[axis] + (box.low[axis] + k::cast<int>(index) + 0.5) * mesh.spacing[axis];
}

// These build their results from single numbers, since g++ does not vectorise a copy of a struct.
// Offsets are as wide as the indices, which on the CPU cannot wrap.

template <class I, class Real>
Cell<I, Real> cell_at(const I& z, const I& y, const I& x, const auto& box, Real centre_x,
                      Real centre_y, Real centre_z) {
  const I row = k::cast<k::Plain<I>>(box.row);
  const I plane = k::cast<k::Plain<I>>(box.plane);
  const I in_plane = box.corner + y * row + x;
  return {{in_plane + z * plane, row, plane},
          {in_plane, row, plane, {{}, true}},
          {centre_x, centre_y, centre_z}};
}

template <class I, class Real>
Ghost<I, Real> ghost_at(const I& z, const I& y, const I& x, const auto& box, Real centre_x,
                        Real centre_y, Real centre_z) {
  const I row = k::cast<k::Plain<I>>(box.row);
  const I plane = k::cast<k::Plain<I>>(box.plane);
  const I own = box.corner + z * plane + y * row + x;
  const I depth = box.depth + box.outward[0] * x + box.outward[1] * y + box.outward[2] * z;
  const I outward = box.outward[0] + box.outward[1] * row + box.outward[2] * plane;
  return {{own, row, plane},
          {own - (2 * depth - 1) * outward, row, plane},
          {own - depth * outward, row, plane},
          {own - (depth + 1) * outward, row, plane},
          depth,
          {centre_x, centre_y, centre_z}};
}

// Tells the check of a stencil, if this thread is making one, that its body begins or has ended.
void note_body(bool has_ended);

template <class Body, class Where, class... Args>
void call_with_fields(const Where& where, const Args&... args) {
  const auto given = []<std::size_t Position, class A>(
                         std::integral_constant<std::size_t, Position>, const A& argument) {
    if constexpr (requires { argument.extent(0); }) {
      return FieldView<A, Position>{argument};
    } else {
      return argument;
    }
  };
  constexpr bool is_symbolic = !std::is_arithmetic_v<decltype(where.offset)>;
  if constexpr (is_symbolic) note_body(false);
  [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    Body{}(where, given(std::integral_constant<std::size_t, Position>{}, args)...);
  }(std::index_sequence_for<Args...>{});
  if constexpr (is_symbolic) note_body(true);
}

// The kernel of a stencil, or with `IsAtBoundary` that of a boundary's stencil.
template <class Body, bool IsAtBoundary>
struct StencilCode {
  template <class I>
  void operator()(I z, I y, I x, auto /*layer*/, const auto& row, const auto& mesh,
                  const auto&... args) const {
    const auto& box = row.place;
    const auto centre_x = centre_along(0, x, box, mesh);
    const auto centre_y = centre_along(1, y, box, mesh);
    const auto centre_z = centre_along(2, z, box, mesh);
    if constexpr (IsAtBoundary) {
      call_with_fields<Body>(ghost_at(z, y, x, box, centre_x, centre_y, centre_z), args...);
    } else {
      call_with_fields<Body>(cell_at(z, y, x, box, centre_x, centre_y, centre_z), args...);
    }
  }
};

struct StencilArgument {
  Index components = 0;  // 0 for a number
  int field = 0;         // its number
};

const auto& unwrapped(const auto& number) { return number; }
template <class Access>
const Access& unwrapped(const FieldArgument<Access>& field) {
  return field.access;
}

StencilArgument described(const auto& /*number*/) { return {}; }
template <class Access>
StencilArgument described(const FieldArgument<Access>& field) {
  return {field.access.view.extent(0), field.number};
}

// One stencil with its arguments, for the compiled part of the library.
struct StencilCall {
  std::string_view name;
  double flops = 0;
  const void* code = nullptr;  // tells stencils apart
  std::span<const StencilArgument> arguments;
  std::function<void(Sequence&, const StencilTable&, const Coordinates&, Cost)> launch;
};

template <class... Types>
inline char identity_of = 0;

template <class Code, class... Args>
void with_call(const auto& use, std::string_view name, double flops, const Args&... args) {
  const std::array<StencilArgument, sizeof...(Args)> arguments{described(args)...};
  const auto launch = [&](Sequence& sequence, const StencilTable& table, const Coordinates& mesh,
                          Cost total) {
    sequence.parallel_for(table, 1, Kernel{name, Code{}}, mesh, unwrapped(args)..., cost(total));
  };
  use(StencilCall{name, flops, &identity_of<Code, Args...>, arguments, std::ref(launch)});
}

}  // namespace hetra::amr::detail
