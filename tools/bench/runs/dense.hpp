#pragma once

#include <hetra/dense/solver.hpp>

#include <memory>
#include <vector>

#include "dense/problems/residuals.hpp"
#include "measure/sample.hpp"

namespace hetra::dense_runs {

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
  // A row for each of the matrix's columns. All ranks call it, and rank 0's counts.
  std::vector<T> solution() const;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(T* data) const;
  };

  dense::Matrix<T> filled(const dense::Solver& solver);
  void fill(const View<T, 2>& columns, const Extent<2>& corner) const;
  void fill_in_place(const Buffer<T, 2>& columns, Index first) const;
  void fill_from_rows() const;

  Runtime& runtime_;
  dense::Routine routine_;
  const Source& a_;
  const Source* b_;
  std::unique_ptr<T, Unmap> values_;  // with one rank
  Buffer<T, 2> distributed_;
  std::vector<T> x_;
  std::vector<std::int32_t> pivots_;
  std::vector<T> tau_;
};

extern template class Run<float>;
extern template class Run<double>;

}  // namespace hetra::dense_runs
