#pragma once

#include <hetra/sparse/sparse_matrix.hpp>

#include <memory>
#include <optional>
#include <string>

namespace hetra::sparse {

struct Stopping {
  double tolerance = 1e-8;              // for |b - A x| / |b|
  std::optional<Index> max_iterations;  // by default ten for each row, and at least 1000
};

struct Convergence {
  bool converged = false;
  Index iterations = 0;
  double residual = 0;  // |b - A x| / |b|, computed afresh from x
  std::string cause;    // why it has not converged
};

// Solves A x = b for a symmetric or Hermitian positive definite A, preconditioned by its diagonal.
template <DoubleScalar T>
class ConjugateGradient {
 public:
  // Throws UsageError unless the matrix is symmetric or Hermitian, to rounding.
  explicit ConjugateGradient(const SparseMatrix<T>& matrix);

  // Both return when x holds the last iterate. The first starts from 0, and the second from x.
  Convergence solve(const Buffer<const T>& b, const Buffer<T>& x,
                    const Stopping& stopping = {}) const;
  Convergence improve(const Buffer<const T>& b, const Buffer<T>& x,
                      const Stopping& stopping = {}) const;

 private:
  struct State;
  class Run;
  std::shared_ptr<const State> state_;
};

}  // namespace hetra::sparse
