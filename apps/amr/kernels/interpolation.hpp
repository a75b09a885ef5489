#pragma once

#include <hetra/amr/field.hpp>

#include <vector>

#include "window.hpp"

namespace hetra::amr {

// Fine cells that get their values from the level above.
struct Interpolation {
  Cells fine;
  Corner to;  // of those cells
  Window coarse;
  Window trial;  // only for InterpolationList::choose
};

// The box is of coarse cells. `lo` and `hi` bound the fine ones, from the first that lies in those.
struct InterpolationRow {
  TableBox box;
  Strided to;
  Strided from;
  Strided trial;
  int lo[3];
  int hi[3];
};
HETRA_STRUCT(InterpolationRow, box, to, from, trial, lo, hi);

class InterpolationList {
 public:
  InterpolationList() = default;
  InterpolationList(const std::vector<Interpolation>& parts, const Point& ratio);

  // Conservative, linear and limited, so that it makes no new extremes. It reads one more coarse
  // cell along each axis.
  void run(Sequence& sequence, const Field& to, const Field& coarse) const;
  // Copies the fine cells from `trial`, which has all those of their coarse cells. Where any of a
  // coarse cell's has a verdict that is not positive, they get its own value.
  void choose(Sequence& sequence, const Field& to, const Field& coarse, const Field& trial,
              const Field& verdicts) const;

 private:
  BoxTable<InterpolationRow> table_;
  Point ratio_;
};

}  // namespace hetra::amr
