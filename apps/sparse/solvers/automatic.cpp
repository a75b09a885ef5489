#include <hetra/sparse/solvers.hpp>

#include <cmath>

#include "inspected.hpp"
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
      for (Index at = a.csr.starts[row]; at < a.csr.starts[row + 1]; ++at) {
        if (a.csr.columns[at] == row) {
          diagonal += a.csr.values[at];
        } else {
          others += std::abs(a.csr.values[at]);
        }
      }
      part.has_positive_diagonal &= std::real(diagonal) > 0;
      part.off_diagonal =
          diagonal == T{} ? INFINITY : std::max(part.off_diagonal, others / std::abs(diagonal));
    }
    const std::scoped_lock lock(mutex);
    own.has_positive_diagonal &= part.has_positive_diagonal;
    own.off_diagonal = std::max(own.off_diagonal, part.off_diagonal);
  });
  own.entries = static_cast<double>(a.entries_of(a.division.own).size());
  Traits all{.is_hermitian = a.asymmetry().empty(), .rows = static_cast<double>(a.rows)};
  for (const Traits& part : a.division.joined(std::vector{own})) {
    all.has_positive_diagonal &= part.has_positive_diagonal;
    all.off_diagonal = std::max(all.off_diagonal, part.off_diagonal);
    all.entries += part.entries;
  }
  return all;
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
      left -= attempt.iterations;
      // No other method helps with an infinity in the input.
      const bool is_hopeless =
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

  KrylovSolver<T> solver_for(const Candidate& candidate) const {
    // This one names a diagonal entry that is not positive.
    if (candidate.method == Method::cg && candidate.preconditioner == Preconditioner::jacobi)
      return ConjugateGradient<T>(matrix_);
    std::optional<LinearOperator<T>> inverse;
    if (candidate.preconditioner == Preconditioner::jacobi) inverse = Jacobi<T>(matrix_);
    if (candidate.preconditioner == Preconditioner::ilu) inverse = Ilu<T>(matrix_, candidate.ilu);
    if (candidate.preconditioner == Preconditioner::amg) inverse = Amg<T>(matrix_);
    if (candidate.method == Method::cg) return ConjugateGradient<T>(matrix_, inverse);
    if (candidate.method == Method::bicgstab) return BiCgStab<T>(matrix_, inverse);
    return Gmres<T>(matrix_, inverse);
  }

  SparseMatrix<T> matrix_;
  Runtime& runtime_ = matrix_.runtime();
  std::vector<Candidate> candidates_;
  std::size_t current_ = 0;
  std::optional<KrylovSolver<T>> solver_;
  std::string infinity_;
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
