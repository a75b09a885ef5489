#include "dense/pivots.hpp"

#include <hetra/dense/breakdown.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <vector>

namespace hetra::dense_runs {
namespace {

long double square(long double value) { return value * value; }

// For each pivot, the sum of the squares of the terms that cancelled in it.
template <class T>
std::vector<long double> cancelled_terms(const Factors<T>& a) {
  std::vector<long double> sums(std::min(a.rows, a.cols));
  for (Index j = 0; j < std::ssize(sums); ++j) {
    if (a.routine == dense::Routine::cholesky) {
      for (Index i = j + 1; i < a.rows; ++i) sums[i] += square(a(i, j));
      sums[j] = square(sums[j]);
    } else if (a.routine == dense::Routine::lu) {
      for (Index k = 0; k < j; ++k) sums[j] += square(a(j, k)) * square(a(k, j));
    } else {
      for (Index k = 0; k < j; ++k) sums[j] += square(a(k, j));
    }
  }
  return sums;
}

}  // namespace

template <class T>
void require_significant_pivots(const Factors<T>& factors) {
  const bool is_cholesky = factors.routine == dense::Routine::cholesky;
  const std::vector<long double> terms = cancelled_terms(factors);
  for (Index j = 0; j < std::ssize(terms); ++j) {
    const long double pivot = is_cholesky ? square(factors(j, j)) : factors(j, j);
    // Independent errors grow with the root of their number.
    const long double noise = square(2 * std::numeric_limits<T>::epsilon()) * (j + 1) * terms[j];
    if (square(pivot) > noise) continue;
    throw dense::Breakdown(
        fmt::format("the matrix is {} in this precision: the pivot of column {} is only rounding "
                    "error",
                    is_cholesky ? "not positive definite" : "singular", j + 1),
        j + 1);
  }
}

template void require_significant_pivots(const Factors<float>&);
template void require_significant_pivots(const Factors<double>&);

}  // namespace hetra::dense_runs
