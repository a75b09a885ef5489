// Rounding usually leaves a singular matrix a tiny pivot in place of zero, and the solution is then
// huge and meaningless. This test refuses a pivot that is no larger than the rounding error of the
// sum that made it. Scaling the matrix's columns does not change the answer.
#pragma once

#include <mutex>

#include "graph.hpp"
#include "tiling.hpp"

namespace hetra::dense {

// The test for factors that one task has whole. Throws Breakdown.
template <class T>
void require_significant_pivots(Routine routine, const Tile<T>& factors);

namespace detail {

// For one factorisation. The factors are looked at once, however many solves follow.
class PivotTest {
 public:
  explicit PivotTest(Routine routine) : routine_(routine) {}

  // A failure poisons `result`. Cholesky's `factors` have L in their lower triangle.
  template <class T>
  void submit(const Graph<T>& graph, Index block, const Part<T>& factors, const Part<T>& result);

 private:
  Routine routine_;
  std::once_flag is_submitted_;
  Buffer<Pivot> verdicts_;  // for each panel, its first such column counted from 1, or 0
};

}  // namespace detail

// Inversion leaves no factors, but LU of the same matrix meets the same pivots.
template <class T>
class InversionTest {
 public:
  // Before the inversion, since it copies the matrix.
  InversionTest(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a);

  // `factors` is a panel's diagonal tile, with the pivots on its diagonal.
  void screen(Span panel, const Part<T>& factors) const;
  // After the inversion.
  void submit() const;

 private:
  const Graph<T>& graph_;
  const Tiling& tiling_;
  Part<T> a_;
  Part<T> original_;
  Buffer<T> largest_;       // of each column
  Buffer<Pivot> suspects_;  // for each panel, whether a pivot is small enough to look into
};

}  // namespace hetra::dense
