#pragma once

#include <hetra/dense/blocks.hpp>
#include <hetra/device.hpp>

#include <span>

#include "part.hpp"

namespace hetra::dense {

// How a factorisation is cut into tasks: into block columns, and those into pieces of rows.
struct Tiling {
  Tiling(const Problem& problem, Blocks blocks, std::span<const DeviceInfo> devices);

  std::vector<Span> panels() const { return cut({0, std::min(rows, cols)}, outer); }
  std::vector<Span> pieces_from(Index row) const { return cut({row, rows}, height); }

  // The rows or columns of a task in a last pass over the matrix, which every core should share.
  Index host_strip() const { return (cols / (4 * cores * 16) + 1) * 16; }

  // Of the work that `panel` causes in `column`. It follows the longest path to the end, so the
  // next panels are factorised while the far columns are still being updated. Ranks look
  // only two panels ahead, since each holds a copy of every panel in use.
  Index priority(Span panel, Span column) const {
    const Index step = panel.begin / outer;
    // No later panel waits for a column to the left.
    const Index distance = (column.begin < panel.begin ? cols : column.begin) / outer - step;
    return 2 * (cols / outer + 1 - step) - (ranks > 1 ? std::min<Index>(distance, 5) : distance);
  }

  Index rows;
  Index cols;
  Index outer;
  Index inner;
  Index height;
  Index cores = 1;
  int ranks = 1;
  bool is_checked = true;  // else it tests no more than LAPACK does
};

inline std::size_t element_bytes(const Problem& problem) {
  return (problem.is_single_precision ? sizeof(float) : sizeof(double)) *
         (problem.is_complex ? 2 : 1);
}

// The elements that fit on an accelerator.
Index room_on(const DeviceInfo& device, const Problem& problem);

}  // namespace hetra::dense
