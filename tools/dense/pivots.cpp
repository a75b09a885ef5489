#include "dense/pivots.hpp"

#include <hetra/dense/breakdown.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <vector>

namespace hetra::dense_runs {
namespace {

long double square(long double value) { return value * value; }

struct Pivot {
  long double value = 0;
  long double cancelled = 0;  // the sum of the squares of the terms that cancelled in it
};

template <class T>
std::vector<Pivot> pivots_of_lu(const Factors<T>& a) {
  std::vector<Pivot> pivots(std::min(a.rows, a.cols));
  std::vector<T> beside;
  std::vector<T> above;
  for (const Box<1>& strip : a.strips()) {
    const Index first = strip.lo[0];
    const Index end = std::min(strip.hi[0], a.rows);
    if (first >= end) break;
    const auto l = a.block({{0, first}, {end, end}}, beside);
    const auto u = a.block({{first, 0}, {end, end}}, above);
    for (Index j = 0; j < u.extent(0); ++j) {
      Pivot& pivot = pivots[first + j] = {u(j, first + j)};
      for (Index k = 0; k < first + j; ++k) pivot.cancelled += square(l(k, j)) * square(u(j, k));
    }
  }
  return pivots;
}

template <class T>
std::vector<Pivot> pivots_of(const Factors<T>& a) {
  if (a.routine == dense::Routine::lu) return pivots_of_lu(a);
  std::vector<Pivot> pivots(std::min(a.rows, a.cols));
  a.for_each_column([&](Index j, std::span<const T> column) {
    if (j >= a.rows) return;
    if (a.routine == dense::Routine::cholesky) {
      for (Index i = j + 1; i < a.rows; ++i) pivots[i].cancelled += square(column[i]);
      pivots[j] = {square(column[j]), square(pivots[j].cancelled)};
    } else {
      pivots[j].value = column[j];
      for (Index k = 0; k < j; ++k) pivots[j].cancelled += square(column[k]);
    }
  });
  return pivots;
}

// Independent errors grow with the root of their number.
template <class T>
bool is_significant(const Pivot& pivot, Index column) {
  const long double rounding = square(2 * std::numeric_limits<T>::epsilon());
  return square(pivot.value) > rounding * (column + 1) * pivot.cancelled;
}

}  // namespace

template <class T>
void require_significant_pivots(const Factors<T>& factors) {
  const std::vector<Pivot> pivots = pivots_of(factors);
  Index j = 0;
  while (j < std::ssize(pivots) && is_significant<T>(pivots[j], j)) ++j;
  j = factors.as_on_first_rank(j);
  if (j == std::ssize(pivots)) return;
  throw dense::Breakdown(
      fmt::format(
          "the matrix is {} in this precision: the pivot of column {} is only rounding error",
          factors.routine == dense::Routine::cholesky ? "not positive definite" : "singular",
          j + 1),
      j + 1);
}

template void require_significant_pivots(const Factors<float>&);
template void require_significant_pivots(const Factors<double>&);

}  // namespace hetra::dense_runs
