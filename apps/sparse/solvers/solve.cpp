#include "solvers/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "hash.hpp"

namespace hetra::sparse {
namespace detail {

Index most_iterations(const Stopping& stopping, Index rows) {
  if (!(stopping.tolerance >= 0) || std::isinf(stopping.tolerance)) {
    throw UsageError(
        fmt::format("the tolerance {} is not a finite number of 0 or more", stopping.tolerance));
  }
  const Index most = stopping.max_iterations.value_or(std::max<Index>(1000, 10 * rows));
  if (most < 0) throw UsageError(fmt::format("the limit of {} iterations is negative", most));
  return most;
}

template <Scalar T>
System<T>::System(const LinearOperator<T>& matrix, const std::optional<LinearOperator<T>>& inverse,
                  Start starter, std::string known_flaw)
    : a(matrix),
      preconditioner(inverse),
      space(Division::even(a.runtime(), a.rows())),
      start(std::move(starter)),
      flaw(std::move(known_flaw)) {
  require_square(a.rows(), a.cols());
  if (!inverse) return;
  if (inverse->rows() != a.rows() || inverse->cols() != a.rows()) {
    throw UsageError(fmt::format("a matrix of {} rows cannot take a preconditioner of {} x {}",
                                 a.rows(), inverse->rows(), inverse->cols()));
  }
  if (&inverse->runtime() != &a.runtime())
    throw UsageError("the matrix and the preconditioner belong to different runtimes");
}

template <Scalar T>
Solve<T>::Solve(const System<T>& given, const Buffer<const T>& b, const Buffer<T>& solution,
                const Stopping& stopping)
    : system(given),
      x(solution),
      r(space.make()),
      b_(b),
      stopping_(stopping),
      most_iterations_(most_iterations(stopping, r.size())) {
  if (b.size() != r.size() || x.size() != r.size()) {
    throw UsageError(
        fmt::format("a matrix of {} rows cannot take a b of {} elements and an x of {}", r.size(),
                    b.size(), x.size()));
  }
  if (b.overlaps(x)) throw UsageError("b and x must not overlap");
}

template <Scalar T>
Convergence Solve<T>::run(bool has_guess) {
  if (only_plans()) {
    result_.cause = system.start(*this)->iterate();
    return std::move(result_);
  }
  const double tolerance = stopping_.tolerance;
  const double largest = space.largest(b_);
  if (!has_guess || largest == 0) space.runtime().fill(x, T{});
  if (largest == 0) return {.converged = true};
  if (std::isinf(largest)) return {.residual = largest, .cause = "b holds an infinity or a NaN"};
  scale_ = space.normaliser_of(largest);
  space.scale(scale_, b_, r);
  b_length_ = std::sqrt(std::real(space.dot(r, r)));
  result_.residual = has_guess ? true_residual() : 1;

  const std::unique_ptr<Iteration> method = system.start(*this);
  // The method's residual drifts from the true one, so each round begins from the true one.
  while (!(result_.residual <= tolerance) && result_.cause.empty()) {
    const double before = result_.residual;
    result_.cause = system.flaw.empty() ? method->iterate() : system.flaw;
    if (true_residual() < before / 2 || !result_.cause.empty()) continue;
    result_.cause =
        std::isfinite(result_.residual)
            ? fmt::format("rounding keeps the residual at {:.3g}, above the tolerance of {:g}",
                          result_.residual, tolerance)
            : overflow();
  }
  if (result_.residual <= tolerance && iterations() > 0) {
    if (const double again = rescaled_residual(); again > std::max(10 * tolerance, 1e-3)) {
      result_.residual = again;
      result_.cause = "x is so large that its residual is only rounding error";
    }
  }
  result_.converged = result_.residual <= tolerance;
  if (result_.converged) {
    result_.cause.clear();
  } else if (!stopping_.max_iterations || result_.cause != exhaustion()) {
    result_.cause = evidence_of_singularity() + result_.cause;
  }
  return std::move(result_);
}

template <Scalar T>
double Solve<T>::true_residual() {
  system.a.apply(x, r);
  space.combine(scale_, b_, -scale_, r);
  return result_.residual = relative(std::sqrt(std::real(space.dot(r, r))));
}

// A singular system can get an x so large that A x rounds to b by chance. That does not happen
// again once both are multiplied by a number with many digits.
template <Scalar T>
double Solve<T>::rescaled_residual() const {
  constexpr auto factor = std::numbers::pi_v<RealOf<T>> / 4;
  const Buffer<T> other = space.make();
  space.scale(factor, x, other);
  system.a.apply(other, r);
  space.combine(factor * scale_, b_, -scale_, r);
  return relative(std::sqrt(std::real(space.dot(r, r)))) / factor;
}

template <Scalar T>
bool Solve<T>::count(double r_length) {
  const double residual = relative(r_length);
  result_.history.push_back(residual);
  ++result_.iterations;
  if (stopping_.on_iteration) stopping_.on_iteration(result_.iterations, residual);
  // Below the second, it is no longer the residual of x.
  return !only_plans() && residual <= std::max(stopping_.tolerance, epsilon_of<T> / 16);
}

template <Scalar T>
std::string Solve<T>::exhaustion() const {
  if (iterations() < most_iterations_) return {};
  return fmt::format("it has not converged in {} iterations", most_iterations_);
}

template <Scalar T>
std::string Solve<T>::overflow() const {
  return fmt::format(
      "iteration {} broke down: the input holds an infinity or a NaN, or its values overflow",
      iterations() + 1);
}

template <Scalar T>
std::string Solve<T>::stagnation(double residual) const {
  return fmt::format("the residual stagnates at {:.3g} after {} iterations", residual,
                     iterations());
}

// On a singular system, x grows along a direction that the matrix maps to nothing, or the residual
// is left with one, or the preconditioner magnifies one.
template <Scalar T>
std::string Solve<T>::evidence_of_singularity() const {
  const Buffer<T> image = space.make();
  const auto gain_of = [&](const Buffer<const T>& vector) {
    system.a.apply(vector, image);
    const double size = space.norm(vector);
    return std::isnormal(size) ? space.norm(image) / size : INFINITY;
  };
  std::vector<T> signs(static_cast<std::size_t>(space.division.own.size()));
  for (Index row = space.division.own.lo[0]; T & sign : signs) sign = hash(row++) % 2 == 0 ? 1 : -1;
  const double usual = gain_of(space.from_own(std::move(signs)));
  double least = std::min(gain_of(x), gain_of(r));
  if (system.preconditioner) {
    const Buffer<T> magnified = space.make();
    system.preconditioner->apply(r, magnified);
    least = std::min(least, gain_of(magnified));
  }
  if (!std::isfinite(usual) || !(least <= usual * std::pow(epsilon_of<T>, 0.75))) return {};
  return "the matrix is singular, or nearly so in this precision; ";
}

}  // namespace detail

template <Scalar T>
Convergence KrylovSolver<T>::solve(const Buffer<const T>& b, const Buffer<T>& x,
                                   const Stopping& stopping) const {
  return detail::Solve<T>(*system_, b, x, stopping).run(false);
}

template <Scalar T>
Convergence KrylovSolver<T>::improve(const Buffer<const T>& b, const Buffer<T>& x,
                                     const Stopping& stopping) const {
  return detail::Solve<T>(*system_, b, x, stopping).run(true);
}

template <Scalar T>
LinearOperator<T> KrylovSolver<T>::inverse(const Stopping& stopping) const {
  const LinearOperator<T>& a = system_->a;
  detail::most_iterations(stopping, a.rows());
  return {a.runtime(), a.rows(), a.rows(),
          [solver = *this, stopping](const Buffer<const T>& b, const Buffer<T>& x) {
            solver.solve(b, x, stopping);
          }};
}

#define INSTANTIATE(T)               \
  template struct detail::System<T>; \
  template class detail::Solve<T>;   \
  template class KrylovSolver<T>;
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
