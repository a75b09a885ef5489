// LAPACK's scaled residuals, in plain loops that share nothing with the library. A factorisation is
// multiplied by a vector of random signs, which takes n^2 steps and not n^3.
#pragma once

#include "dense/problems/factors.hpp"
#include "dense/problems/source.hpp"

namespace hetra::dense_runs {

// The threshold of LAPACK's own tests.
inline constexpr double largest_residual = 30;

// All ranks call these, and get the same.

// |(A - the factors' product) x| / (n eps |A|), or for an inverse X, |(X A - I) x| / (n eps |A|
// |X|). NaN if anything is not finite.
template <class T>
double factor_residual(const Source& a, const Factors<T>& factors);

// |b - A x| / (n eps |A| |x|), or for least squares, how far that
// difference is from orthogonal to A: the largest over the columns.
template <class T>
double solution_residual(Runtime& runtime, const Source& a, const Source& b,
                         const Buffer<const T, 2>& x);

}  // namespace hetra::dense_runs
