// The tasks of each step of a factorisation, as the model sees them.
#pragma once

#include <vector>

#include "tiling.hpp"

namespace hetra::dense {

// Tasks of one size, which can run side by side.
struct Batch {
  double count = 0;
  double flops = 0;     // of each, as are the rest
  double elements = 0;  // that it moves
  double items = 1;     // the elements of its largest operand
  double calls = 0;     // into a library, where that is many
  bool needs_lapack = false;
};

struct Step {
  std::vector<Batch> panel;    // one after another
  std::vector<Batch> updates;  // likewise, in each column
  double panel_elements = 0;   // of its block column, as far as the routine uses it
  bool leaves_panel = true;    // no later step changes it
  double live_elements = 0;    // that the step touches
};

std::vector<Step> steps_of(Routine routine, const Tiling& tiling);

// The one task that factorises a panel by halving it.
Batch panel_task(Routine routine, double rows, double cols, double inner);

}  // namespace hetra::dense
