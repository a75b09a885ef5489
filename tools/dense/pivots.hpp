#pragma once

#include "dense/residuals.hpp"

namespace hetra::dense_runs {

// Rounding usually leaves a singular matrix a tiny pivot in place of zero, and its residual is then
// small. This throws Breakdown at the first pivot that is no larger than the rounding error of the
// sum that made it. Scaling the matrix's columns does not change the answer.
template <class T>
void require_significant_pivots(const Factors<T>& factors);

}  // namespace hetra::dense_runs
