#pragma once

#include <hetra/dense/solver.hpp>

#include <functional>
#include <vector>

#include "measure/sample.hpp"

namespace hetra::dense_runs {

// Every block that the model considers, measured.
struct Sweep {
  struct Size {
    dense::Prediction prediction;
    double seconds = 0;
  };

  const Size& best() const;
  const Size& chosen() const;  // by the model
  double share_of_best() const;

  std::vector<Size> sizes;
};

// The sizes take turns, and each has the median of `rounds` runs.
Sweep sweep_blocks(Runtime& runtime, const dense::Problem& problem, int rounds,
                   const std::function<measure::Sample(const dense::Solver&)>& run);

}  // namespace hetra::dense_runs
