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

// As wide as the indices. On the CPU those cannot wrap, which lets the compiler vectorise.
template <class I>
auto place_at(const I& z, const I& y, const I& x, const auto& box) {
  const auto row = k::cast<k::Plain<I>>(box.row);
  const auto plane = k::cast<k::Plain<I>>(box.plane);
  return Place<I>{box.corner + y * row + z * plane + x, row, plane};
}

// AVX2 converts only integers of 32 bits.
auto centre_at(const auto& z, const auto& y, const auto& x, const auto& box, const auto& mesh) {
  const auto along = [&](int axis, const auto& index) {
    return mesh.origin[axis] + (box.low[axis] + k::cast<int>(index) + 0.5) * mesh.spacing[axis];
  };
  return std::array{along(0, x), along(1, y), along(2, z)};
}

template <class I>
auto ghost_at(const I& z, const I& y, const I& x, const auto& box, const auto& centre) {
  const Place<I> own = place_at(z, y, x, box);
  const I depth = box.depth + box.outward[0] * x + box.outward[1] * y + box.outward[2] * z;
  const I outward = box.outward[0] + box.outward[1] * own.row + box.outward[2] * own.plane;
  const auto inward = [&](const I& cells) {
    return Place<I>{own.offset - cells * outward, own.row, own.plane};
  };
  return Ghost<I, std::decay_t<decltype(centre[0])>>{
      own, inward(2 * depth - 1), inward(depth), inward(depth + 1), depth, centre};
}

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
  [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    Body{}(where, given(std::integral_constant<std::size_t, Position>{}, args)...);
  }(std::index_sequence_for<Args...>{});
}

template <class Body>
struct OverCells {
  template <class I>
  void operator()(I z, I y, I x, auto /*layer*/, const auto& row, const auto& mesh,
                  const auto&... args) const {
    const auto centre = centre_at(z, y, x, row.place, mesh);
    const Cell<I, std::decay_t<decltype(centre[0])>> cell{
        place_at(z, y, x, row.place), place_at(I(z - z), y, x, row.place), centre};
    call_with_fields<Body>(cell, args...);
  }
};

template <class Body>
struct OverGhosts {
  template <class I>
  void operator()(I z, I y, I x, auto /*layer*/, const auto& row, const auto& mesh,
                  const auto&... args) const {
    call_with_fields<Body>(ghost_at(z, y, x, row.place, centre_at(z, y, x, row.place, mesh)),
                           args...);
  }
};

// One stencil with its arguments, for the compiled part of the library.
struct StencilCall {
  std::string_view name;
  double flops = 0;
  const void* code = nullptr;         // tells stencils apart
  std::span<const Index> components;  // of each argument; 0 for a number
  std::function<void(Sequence&, const StencilTable&, const Coordinates&, Cost)> launch;
};

template <class... Types>
inline char identity_of = 0;

template <class Code, class... Args>
void with_call(const auto& use, std::string_view name, double flops, const Args&... args) {
  [[maybe_unused]] const auto components_of = [](const auto& argument) -> Index {
    if constexpr (requires { argument.view; }) return argument.view.extent(0);
    return 0;
  };
  const std::array<Index, sizeof...(Args)> components{components_of(args)...};
  const auto launch = [&](Sequence& sequence, const StencilTable& table, const Coordinates& mesh,
                          Cost total) {
    sequence.parallel_for(table, 1, Kernel{name, Code{}}, mesh, args..., cost(total));
  };
  use(StencilCall{name, flops, &identity_of<Code, Args...>, components, std::ref(launch)});
}

}  // namespace hetra::amr::detail
