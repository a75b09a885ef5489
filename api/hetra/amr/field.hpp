// The arrays that a stencil works on, and how it addresses them.
#pragma once

#include <hetra/sequence.hpp>

#include <array>
#include <type_traits>

namespace hetra::amr {

// Some values for each cell, ghost cells included, of the patches that are being worked on. A face
// belongs to the cell above it. Only the library looks inside.
struct Field {
  Local<double, 2> array;  // by component and cell
  int number = 0;          // among those of one call of the physics
};

namespace detail {

template <class Access>
struct FieldArgument {
  Access access;
  int number = 0;
};

// From the stencil's cell to a place. Only the checks of a stencil look at them.
struct Moves {
  std::array<int, 3> cells{};
  bool is_in_plane = false;
};

}  // namespace detail

inline auto in(const Field& field) {
  return detail::FieldArgument<decltype(in(field.array))>{in(field.array), field.number};
}
// A stencil may also read what its own cell holds there.
inline auto out(const Field& field) {
  return detail::FieldArgument<decltype(out(field.array))>{out(field.array), field.number};
}

// Where a stencil reads or writes. `axis` and `cells` are plain numbers.
template <class I>
struct Place {
  I offset;
  I row;
  I plane;
  detail::Moves moves{};

  Place moved(int axis, int cells) const {
    const auto& [x, y, z] = moves.cells;
    const bool is_in_plane = moves.is_in_plane;
    if (axis == 0) return {offset + cells, row, plane, {{x + cells, y, z}, is_in_plane}};
    if (axis == 1) return {offset + cells * row, row, plane, {{x, y + cells, z}, is_in_plane}};
    return {offset + cells * plane, row, plane, {{x, y, z + cells}, is_in_plane}};
  }
};

// The place that a stencil is called for.
template <class I, class Real>
struct Cell : Place<I> {
  Place<I> in_plane;           // its x and y, in a field written over Region::one_plane
  std::array<Real, 3> centre;  // past a periodic edge it lies outside the domain
};

// The place that a boundary's stencil is called for: a cell beyond a side of the domain.
template <class I, class Real>
struct Ghost : Place<I> {
  Place<I> mirror;  // the cell that is as far inside
  Place<I> last;    // the domain's cell at that side
  Place<I> before_last;
  I depth;  // 1 next to the domain
  std::array<Real, 3> centre;
};

namespace detail {

using StandIn = hetra::detail::symbolic::Value<double>;

// Tells the check of a stencil, if this thread is making one. Returns the element to use.
StandIn& note_access(std::size_t argument, const Moves& moves, int component,
                     const StandIn& element);

}  // namespace detail

// What a stencil gets for in(field) or out(field).
template <class Values, std::size_t Argument>
struct FieldView {
  Values values;

  template <class I>
  decltype(auto) operator()(const Place<I>& place, int component = 0) const {
    if constexpr (std::is_arithmetic_v<I>) {
      return values(component, place.offset);
    } else {
      auto& element = values(component, place.offset);
      return static_cast<decltype(element)>(
          detail::note_access(Argument, place.moves, component, element));
    }
  }
};

}  // namespace hetra::amr
