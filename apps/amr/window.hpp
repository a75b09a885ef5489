// Where the cells of boxes lie in an array.
#pragma once

#include <hetra/box_table.hpp>

#include "mesh/boxes.hpp"

namespace hetra::amr {

// For one component of a field.
struct Window {
  Index origin = 0;  // the offset that cell (0, 0, 0) would have
  Index row = 0;
  Index plane = 0;

  // With the cells of `box` one after another from `offset` on.
  static Window dense(Index offset, const Cells& box) {
    const Point size = box.extent();
    const Window at_zero{0, size[0], size[0] * size[1]};
    return {offset - at_zero(box.lo), at_zero.row, at_zero.plane};
  }
  // It has at `cell` what this one has at `cell + by`.
  Window looking_ahead(const Point& by) const { return {(*this)(by), row, plane}; }
  Index operator()(const Point& cell) const {
    return origin + cell[0] + cell[1] * row + cell[2] * plane;
  }
};

// A window as a kernel has it, for indices that count from a corner.
struct Strided {
  int first;
  int row;
  int plane;
};
HETRA_STRUCT(Strided, first, row, plane);

auto offset_in(const auto& window, const auto& z, const auto& y, const auto& x) {
  return window.first + z * window.plane + y * window.row + x;
}

// The cells of a window from `corner` on.
struct Corner {
  Window window;
  Point corner;

  Strided strided() const {
    return {static_cast<int>(window(corner)), static_cast<int>(window.row),
            static_cast<int>(window.plane)};
  }
};

// A kernel's first index is z.
inline TableBox table_box(const Cells& cells) {
  const auto& [lo, hi] = cells;
  return TableBox::of({{lo[2], lo[1], lo[0]}, {hi[2], hi[1], hi[0]}});
}

}  // namespace hetra::amr
