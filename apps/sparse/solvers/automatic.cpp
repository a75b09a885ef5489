#include <hetra/sparse/solvers.hpp>

#include <cmath>

#include "inspected.hpp"
#include "preconditioners/jacobi.hpp"
#include "rows.hpp"
#include "solvers/candidates.hpp"
#include "solvers/solve.hpp"

namespace hetra::sparse {
namespace {

template <class T>
Traits traits_of(const detail::Inspected<T>& a) {
  Traits own;
  std::mutex mutex;
  for_own_rows(a.division, [&](Index first, Index end) {
    Traits part;
    for (Index row = first; row < end; ++row) {
      T diagonal{};
      double others = 0;
      for (const Index at : entries_of_row(a.csr, row)) {
        if (a.csr.columns[at] == row) {
          diagonal += a.csr.values[at];
        } else {
          others += std::abs(a.csr.values[at]);
        }
      }
      const double size = others + std::abs(diagonal);
      part.add({.has_positive_diagonal = std::real(diagonal) > 0,
                .off_diagonal = diagonal == T{} ? INFINITY : others / std::abs(diagonal),
                .least_row = size,
                .largest_row = size});
    }
    const std::scoped_lock lock(mutex);
    own.add(part);
  });
  own.entries = static_cast<double>(a.entries_of(a.division.own).size());
  Traits all{.is_hermitian = a.asymmetry().empty(), .rows = static_cast<double>(a.rows)};
  for (const Traits& part : a.division.joined(std::vector{own})) all.add(part);
  return all;
}

// Multiplies each element by the size of its row, or divides by it.
template <class T>
LinearOperator<T> row_sizes(const detail::Inspected<T>& a, bool divides) {
  std::vector<T> inverses;
  for (Index row = a.division.own.lo[0]; row < a.division.own.hi[0]; ++row) {
    RealOf<T> size = 0;
    for (const Index at : entries_of_row(a.csr, row))
      size = std::max(size, std::abs(a.csr.values[at]));
    if (!std::isnormal(size) || !std::isnormal(1 / size)) size = 1;
    inverses.push_back(divides ? size : 1 / size);
  }
  return LinearOperator<T>(
      std::make_shared<detail::InverseDiagonal<T>>(a.division, std::move(inverses)));
}

}  // namespace

template <Scalar T>
class AutomaticSolver<T>::State {
 public:
  State(const SparseMatrix<T>& matrix, const Choice& choice) : matrix_(matrix) {
    const auto a = detail::state_as<detail::Inspected>(matrix);
    const Traits traits = traits_of(*a);
    if (choice.method == Method::cg && !traits.is_hermitian) throw UsageError(a->asymmetry());
    candidates_ = candidates_for(traits, choice);
    infinity_ = a->infinity();
    has_uneven_rows_ =
        traits.largest_row > 1e4 * traits.least_row && !(choice.method && choice.preconditioner);
  }

  Solution solve(const Buffer<const T>& b, const Buffer<T>& x, const Stopping& stopping) {
    Index left = detail::most_iterations(stopping, matrix_.rows());
    std::vector<Attempt> given_up;
    for (;; ++current_, solver_.reset()) {
      const Candidate& candidate = candidates_[current_];
      const bool is_last = current_ + 1 == candidates_.size();
      Stopping own = stopping;
      if (!is_last && candidate.patience < left) {
        own.max_iterations = candidate.patience;
      } else if (!given_up.empty()) {
        own.max_iterations = left;
      }
      Attempt attempt = attempt_with(candidate, b, x, own);
      if (attempt.converged && solver_ && has_uneven_rows_) satisfy_small_rows(attempt, b, x, own);
      left -= attempt.iterations;
      // No other method helps with an infinity in the input, or gets closer than CG can.
      const bool is_hopeless =
          (attempt.method == Method::cg && attempt.cause.starts_with("rounding")) ||
          !infinity_.empty() || (attempt.iterations == 0 && std::isinf(attempt.residual));
      if (attempt.converged || is_last || left == 0 || is_hopeless || is_singular_)
        return {std::move(attempt), std::move(given_up)};
      given_up.push_back(std::move(attempt));
    }
  }

 private:
  Attempt attempt_with(const Candidate& candidate, const Buffer<const T>& b, const Buffer<T>& x,
                       const Stopping& stopping) {
    const double start = runtime_.seconds();
    std::string failure = infinity_;
    try {
      if (!solver_ && failure.empty()) solver_ = solver_for(candidate);
    } catch (const SetupFailure& error) {
      failure = error.what();
      // A factorisation fails only for what no values in this pattern could mend.
      is_singular_ = candidate.preconditioner == Preconditioner::ilu;
    }
    Attempt attempt{{},
                    candidate.method,
                    candidate.preconditioner,
                    candidate.reason,
                    runtime_.seconds() - start};
    Convergence& result = attempt;
    // Without a solver, no iterations still check the arguments, and solve for b = 0.
    result = solver_ ? solver_->solve(b, x, stopping)
                     : BiCgStab<T>(matrix_).solve(b, x, {stopping.tolerance, 0});
    if (!result.converged && !failure.empty()) result.cause = failure;
    return attempt;
  }

  KrylovSolver<T> solver_for(const Candidate& candidate) {
    inverse_.reset();
    // This one names a diagonal entry that is not positive.
    if (candidate.method == Method::cg && candidate.preconditioner == Preconditioner::jacobi)
      return ConjugateGradient<T>(matrix_);
    if (candidate.preconditioner == Preconditioner::jacobi) inverse_ = Jacobi<T>(matrix_);
    if (candidate.preconditioner == Preconditioner::ilu) inverse_ = Ilu<T>(matrix_, candidate.ilu);
    if (candidate.preconditioner == Preconditioner::amg) inverse_ = Amg<T>(matrix_);
    if (candidate.method == Method::cg) return ConjugateGradient<T>(matrix_, inverse_);
    if (candidate.method == Method::bicgstab) return BiCgStab<T>(matrix_, inverse_);
    return Gmres<T>(matrix_, inverse_);
  }

  // A few huge rows, such as those of a boundary by penalty, make up all of |b|, and a small
  // residual then says nothing about the others. So it also has to be small once all rows have one
  // size.
  void satisfy_small_rows(Attempt& attempt, const Buffer<const T>& b, const Buffer<T>& x,
                          const Stopping& stopping) const {
    const auto a = detail::state_as<detail::Inspected>(matrix_);
    const LinearOperator<T> evening = row_sizes(*a, true);
    const Buffer<T> even_b = VectorSpace<T>(a->division).make();
    evening.apply(b, even_b);
    const Gmres<T> even(evening * matrix_,
                        inverse_ ? std::optional(*inverse_ * row_sizes(*a, false)) : std::nullopt);
    const double least_demand = std::sqrt(stopping.tolerance);
    if (even.improve(even_b, x, {least_demand, 0}).converged) return;

    const Index limit = detail::most_iterations(stopping, a->rows);
    const auto go_on = [&](const KrylovSolver<T>& solver, const Buffer<const T>& side) {
      Convergence more = solver.improve(
          side, x, {stopping.tolerance, limit - attempt.iterations, stopping.on_iteration});
      attempt.iterations += more.iterations;
      attempt.history.insert(attempt.history.end(), more.history.begin(), more.history.end());
      return more;
    };
    const Convergence evened = go_on(even, even_b);
    const Convergence plain = go_on(solver_.value(), b);
    attempt.residual = plain.residual;
    attempt.cause = evened.residual <= least_demand
                        ? plain.cause
                        : "the rows with small entries are not solved: " + evened.cause;
    attempt.converged = attempt.cause.empty();
  }

  SparseMatrix<T> matrix_;
  Runtime& runtime_ = matrix_.runtime();
  std::vector<Candidate> candidates_;
  std::size_t current_ = 0;
  std::optional<KrylovSolver<T>> solver_;
  std::optional<LinearOperator<T>> inverse_;
  std::string infinity_;
  bool has_uneven_rows_ = false;
  bool is_singular_ = false;
};

template <Scalar T>
AutomaticSolver<T>::AutomaticSolver(const SparseMatrix<T>& matrix, const Choice& choice)
    : state_(std::make_shared<State>(matrix, choice)) {}

template <Scalar T>
Solution AutomaticSolver<T>::solve(const Buffer<const T>& b, const Buffer<T>& x,
                                   const Stopping& stopping) {
  return state_->solve(b, x, stopping);
}

template class AutomaticSolver<float>;
template class AutomaticSolver<double>;
template class AutomaticSolver<std::complex<float>>;
template class AutomaticSolver<std::complex<double>>;

}  // namespace hetra::sparse
