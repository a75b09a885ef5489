#pragma once

#include <hetra/dense/solver.hpp>

#include <memory>
#include <vector>

#include "dense/problems/residuals.hpp"
#include "measure/sample.hpp"

namespace hetra::dense_runs {

// Every rank holds up to this many right-hand sides, and they travel to the matrix. More are
// distributed, and the matrix travels to them, which their arithmetic then repays.
inline constexpr Index most_sides_on_every_rank = 64;

// One routine on one matrix, which is filled again for each repetition.
template <class T>
class Run {
 public:
  // `b` is null, or has as many rows as `a`. Both must outlive this.
  Run(Runtime& runtime, dense::Routine routine, const Source& a, const Source* b);

  // Times the routine, and the solve after it. Throws Breakdown if the matrix is singular in this
  // precision.
  measure::Sample repeat(const dense::Solver& solver);
  // Of the last repetition.
  double residual() const;

  Factors<T> factors() const;
  // By column and row, with a row for each of the matrix's columns. Throws if it is not finite.
  Buffer<const T, 2> solution() const;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(T* data) const;
  };

  dense::Problem problem() const;
  dense::Matrix<T> filled(const dense::Solver& solver);
  void fill_sides(const dense::Solver& solver);
  Buffer<const T, 2> inverse_times_sides() const;

  Runtime& runtime_;
  dense::Routine routine_;
  const Source& a_;
  const Source* b_;
  std::unique_ptr<T, Unmap> values_;  // with one rank
  Buffer<T, 2> distributed_;
  std::vector<T> few_sides_;  // on every rank, unless the ranks share them
  Buffer<T, 2> sides_;        // a solve leaves the solution in their place
  std::vector<std::int32_t> pivots_;
  std::vector<T> tau_;
};

extern template class Run<float>;
extern template class Run<double>;

}  // namespace hetra::dense_runs
