// The arrays that a stencil works on, and how it addresses them.
#pragma once

#include <hetra/buffer.hpp>
#include <hetra/view.hpp>

#include <array>

namespace hetra::amr {

// Some values for each cell, ghost cells included, of the patches that are being worked on. A face
// belongs to the cell above it. Only the library looks inside.
struct Field {
  Buffer<double, 2> buffer;  // on an accelerator
  View<double, 2> view;      // inside a task on the CPU
};

template <class T>
struct FieldAccess {
  Field field;
};

inline FieldAccess<const double> in(Field field) { return {std::move(field)}; }
// A stencil may also read what its own cell holds there.
inline FieldAccess<double> out(Field field) { return {std::move(field)}; }

// Where a stencil reads or writes. `axis` and `cells` are plain numbers.
template <class I>
struct Place {
  I offset;
  I row;
  I plane;

  Place moved(int axis, int cells) const {
    if (axis == 0) return {offset + cells, row, plane};
    return {offset + cells * (axis == 1 ? row : plane), row, plane};
  }
};

// The place that a stencil is called for.
template <class I, class Real>
struct Cell : Place<I> {
  Place<I> in_plane;           // its x and y, in a field written over Region::one_plane
  std::array<Real, 3> centre;  // past a periodic edge it lies outside the domain
};

// What a stencil gets for in(field) or out(field).
template <class Values>
struct FieldView {
  Values values;

  template <class I>
  decltype(auto) operator()(const Place<I>& place, int component = 0) const {
    return values(component, place.offset);
  }
};

}  // namespace hetra::amr
