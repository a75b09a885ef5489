#pragma once

#include <hetra/amr/field.hpp>

#include <vector>

#include "window.hpp"

namespace hetra::amr {

// The largest value among the cells of `valid` in or near each of `blocks`.
struct Maxima {
  Cells blocks;
  Index first_result = 0;
  Cells valid;
  Window from;
};

// The box is of blocks. `start` is where the first one's cells and margin would begin, from the
// first valid cell.
struct MaximaRow {
  TableBox box;
  Strided to;
  Strided from;
  int start[3];
  int valid[3];
  int block[3];
  int span[3];
};
HETRA_STRUCT(MaximaRow, box, to, from, start, valid, block, span);

class MaximaList {
 public:
  // An accelerator needs more work items than there are blocks. With `has_two_passes`, the first
  // leaves x as it is.
  MaximaList(const std::vector<Maxima>& parts, const Point& block, const Point& margin,
             bool has_two_passes);

  // No result is below 0, and a NaN counts as infinite.
  void run(Sequence& sequence, const Field& to, const Field& from, bool ignores_signs) const;

 private:
  BoxTable<MaximaRow> first_;  // empty with one pass
  BoxTable<MaximaRow> last_;
};

}  // namespace hetra::amr
