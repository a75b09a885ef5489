// What all the iterative solvers have in common.
#pragma once

#include <hetra/sparse/linear_operator.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace hetra::sparse {

namespace detail {
template <Scalar T>
struct System;

template <Scalar T>
inline constexpr double usual_tolerance = DoubleScalar<T> ? 1e-8 : 1e-4;
}  // namespace detail

struct Stopping {
  double tolerance = 1e-8;              // for |b - A x| / |b|; float reaches about 1e-4
  std::optional<Index> max_iterations;  // by default ten for each row, and at least 1000
  // Called after each iteration, on the solving thread, with its number and its residual.
  std::function<void(Index, double)> on_iteration;
};

struct Convergence {
  bool converged = false;
  Index iterations = 0;
  double residual = 0;  // |b - A x| / |b|, computed afresh from x
  std::string cause;    // why it has not converged
  // The method's own residual after each iteration, which rounding can leave below the true one.
  std::vector<double> history;
};

// A method, a square operator and a preconditioner. It is a handle, and any thread may use it.
template <Scalar T>
class KrylovSolver {
 public:
  // Both return when x holds the last iterate. The first starts from 0, and the second from x. They
  // throw UsageError for wrong sizes or limits, or if b and x overlap. A system that cannot be
  // solved is no exception: see `converged` and `cause`.
  Convergence solve(const Buffer<const T>& b, const Buffer<T>& x,
                    const Stopping& stopping = {detail::usual_tolerance<T>}) const;
  Convergence improve(const Buffer<const T>& b, const Buffer<T>& x,
                      const Stopping& stopping = {detail::usual_tolerance<T>}) const;

  // An operator that solves until it has to stop, whether it has converged or not. That can be the
  // preconditioner of a Gmres, which allows for one that varies.
  LinearOperator<T> inverse(const Stopping& stopping) const;

 protected:
  explicit KrylovSolver(std::shared_ptr<const detail::System<T>> system)
      : system_(std::move(system)) {}

 private:
  std::shared_ptr<const detail::System<T>> system_;
};

}  // namespace hetra::sparse
