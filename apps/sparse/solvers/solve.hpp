// The part of a solve that is the same for every method: scaling, counting, and the true residual.
#pragma once

#include <hetra/sparse/krylov_solver.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "operator_state.hpp"
#include "vector_space.hpp"

namespace hetra::sparse::detail {

template <Scalar T>
class Solve;

// A method, with its vectors for one solve.
class Iteration {
 public:
  virtual ~Iteration() = default;
  // Improves x, starting from its true residual, until the method's own residual is small enough.
  // Returns why it could not go on, if it could not.
  virtual std::string iterate() = 0;
};

template <Scalar T>
struct System {
  using Start = std::function<std::unique_ptr<Iteration>(Solve<T>&)>;

  // Throws UsageError if the operators do not fit.
  System(const LinearOperator<T>& matrix, const std::optional<LinearOperator<T>>& inverse,
         Start starter, std::string known_flaw = {});

  LinearOperator<T> a;
  std::optional<LinearOperator<T>> preconditioner;
  VectorSpace<T> space;
  Start start;
  std::string flaw;  // why the method cannot work, if that is known beforehand
};

// r is kept times a power of two that brings b near 1, so that its squares stay in range.
template <Scalar T>
class Solve {
 public:
  Solve(const System<T>& given, const Buffer<const T>& b, const Buffer<T>& solution,
        const Stopping& stopping);

  Convergence run(bool has_guess);
  // No kernel runs then, so the numbers mean nothing, and it takes all the iterations it may.
  bool only_plans() const { return space.runtime().config().as_rank.has_value(); }

  // Sets r from x, and returns its length over that of b.
  double true_residual();
  // Of r, just after true_residual().
  double length() const { return result_.residual * b_length_; }
  // What takes a multiple of r back to the scale of x.
  RealOf<T> unscale() const { return 1 / scale_; }

  // Counts an iteration that leaves r this long, and says whether that is short enough.
  bool count(double r_length);
  double relative(double r_length) const { return r_length / b_length_; }
  Index iterations() const { return result_.iterations; }

  // Causes. The first is empty while iterations are left.
  std::string exhaustion() const;
  std::string overflow() const;
  std::string stagnation(double residual) const;

  const System<T>& system;
  const VectorSpace<T>& space = system.space;
  const Buffer<T> x;
  const Buffer<T> r;

 private:
  double rescaled_residual() const;
  std::string evidence_of_singularity() const;

  Buffer<const T> b_;
  const Stopping& stopping_;
  Index most_iterations_;
  RealOf<T> scale_ = 1;
  double b_length_ = 0;
  Convergence result_;
};

// The limit that `stopping` sets for that many rows. Throws UsageError if it is not valid.
Index most_iterations(const Stopping& stopping, Index rows);

}  // namespace hetra::sparse::detail
