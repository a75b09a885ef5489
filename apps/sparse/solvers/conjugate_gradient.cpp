// The step lengths are worked out on the devices, by launches of one item, and the host reads a few
// numbers to see whether to go on. A diagonal preconditioner is applied within the other kernels.
#include <hetra/sparse/conjugate_gradient.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "inspected.hpp"
#include "preconditioners/jacobi.hpp"
#include "rows.hpp"
#include "solvers/solve.hpp"

namespace hetra::sparse {
namespace {

// The places of the numbers that an iteration works with.
constexpr Index step_length = 0;
constexpr Index direction_weight = 1;
constexpr Index last_curvature = 2;
constexpr Index last_rr = 3;
constexpr Index last_rz = 4;
constexpr Index cg_numbers = 5;

auto real_part(const auto& value) {
  if constexpr (std::is_floating_point_v<k::Plain<decltype(value)>>) {
    return +value;
  } else {
    return k::real(value);
  }
}

// After a breakdown the step is 0, and x has to stay as it is even if p is not finite.
void advance(auto i, const auto& step, const auto& p, const auto& x) {
  x[i] += step * k::select(step == 0, ElementOf<std::remove_cvref_t<decltype(x)>>{}, +p[i]);
}

// The two passes with a diagonal.
constexpr Kernel next_residual{
    "cg residual", [](auto i, auto numbers, auto q, auto inverse, auto r, auto rr, auto rz) {
      const auto value = r[i] - numbers[step_length] * q[i];
      const auto square = real_dot(value, value);
      r[i] = value;
      rr[0] += square;
      rz[0] += square * real_part(inverse[i]);
    }};
constexpr Kernel next_direction{
    "cg direction", [](auto i, auto unscale, auto numbers, auto inverse, auto r, auto p, auto x) {
      advance(i, numbers[step_length] * unscale, p, x);
      p[i] = real_part(inverse[i]) * r[i] + numbers[direction_weight] * p[i];
    }};

// The passes with any other preconditioner, or none.
constexpr Kernel take_step{
    "cg update", [](auto i, auto unscale, auto numbers, auto p, auto q, auto x, auto r, auto rr) {
      advance(i, numbers[step_length] * unscale, p, x);
      const auto value = r[i] - numbers[step_length] * q[i];
      r[i] = value;
      rr[0] += real_dot(value, value);
    }};
constexpr Kernel add_real_dot{
    "cg dot", [](auto i, auto a, auto b, auto sum) { sum[0] += real_dot(a[i], b[i]); }};
constexpr Kernel turn{"cg turn", [](auto i, auto numbers, auto z, auto p) {
                        p[i] = z[i] + numbers[direction_weight] * p[i];
                      }};

// Each of these two also clears the sums that the next kernels reduce into.
constexpr auto choose_step =
    scalar_kernel("cg step", [](auto /*i*/, auto pq, auto numbers, auto rr, auto rz) {
      using Real = ElementOf<decltype(numbers)>;
      const auto step = numbers[last_rz] / pq[0];
      const auto is_sound = k::all(pq[0] > 0, k::isfinite(step));
      numbers[step_length] = k::select(k::all(is_sound, step > 0), step, Real{});
      numbers[last_curvature] =
          k::select(k::any(is_sound, pq[0] <= 0), +pq[0], std::numeric_limits<Real>::infinity());
      rr[0] = 0;
      rz[0] = 0;
    });
constexpr auto choose_weight =
    scalar_kernel("cg weight", [](auto /*i*/, auto rr, auto rz, auto numbers, auto pq) {
      numbers[direction_weight] = rz[0] / numbers[last_rz];
      numbers[last_rr] = rr[0];
      numbers[last_rz] = rz[0];
      pq[0] = 0;
    });

template <Scalar T>
class CgIteration final : public detail::Iteration {
 public:
  explicit CgIteration(detail::Solve<T>& solve) : solve_(solve) {}

  std::string iterate() override {
    start();
    while (solve_.exhaustion().empty()) {
      if (!jacobi_) precondition_and_turn();
      multiply();
      runtime_.parallel_for(1, choose_step, in(pq_), inout(numbers_), out(rr_), out(rz_));
      if (jacobi_) {
        fused_passes();
      } else {
        space_.launch(take_step, solve_.unscale(), in(numbers_), in(p_), in(q_), inout(solve_.x),
                      inout(solve_.r), reduce(rr_, plus), space_.streaming(6, 6));
      }

      const auto numbers = runtime_.host_view(in(numbers_));
      if (std::string cause = breakdown(numbers); !cause.empty()) return cause;
      const double length = std::sqrt(jacobi_ ? numbers[last_rr] : runtime_.host_view(in(rr_))[0]);
      if (solve_.count(length)) return {};
      // The residual can grow by no more than the root of the condition number.
      if (length > solve_.length() / epsilon_of<T>)
        return fmt::format("the residual has grown without bound in {} iterations",
                           solve_.iterations());
    }
    return solve_.exhaustion();
  }

 private:
  using Real = RealOf<T>;

  // With these numbers, the usual passes leave x and r alone and make the first direction.
  void start() {
    runtime_.fill(p_, T{});
    set_numbers(runtime_, numbers_);
    runtime_.host_view(inout(numbers_))[last_rz] = 1;
    set_numbers(runtime_, rr_);
    set_numbers(runtime_, rz_);
    if (!jacobi_) return;
    runtime_.fill(q_, T{});
    fused_passes();
  }

  void multiply() const {
    if (matrix_) return matrix_->multiply_and_dot(p_, q_, pq_);
    solve_.system.a.apply(p_, q_);
    space_.launch(add_real_dot, in(p_), in(q_), reduce(pq_, plus));
  }

  void weigh() const {
    runtime_.parallel_for(1, choose_weight, in(rr_), in(rz_), inout(numbers_), out(pq_));
  }

  void fused_passes() const {
    space_.launch(next_residual, in(numbers_), in(q_), in(jacobi_->inverse), inout(solve_.r),
                  reduce(rr_, plus), reduce(rz_, plus), space_.streaming(6, 4));
    weigh();
    space_.launch(next_direction, solve_.unscale(), in(numbers_), in(jacobi_->inverse),
                  in(solve_.r), inout(p_), inout(solve_.x), space_.streaming(5, 6));
  }

  // q is free by now, and takes the preconditioned residual.
  void precondition_and_turn() const {
    if (preconditioner_) preconditioner_->apply(solve_.r, q_);
    const Buffer<T>& z = preconditioner_ ? q_ : solve_.r;
    space_.launch(add_real_dot, in(solve_.r), in(z), reduce(rz_, plus));
    weigh();
    space_.launch(turn, in(numbers_), in(z), inout(p_));
  }

  std::string breakdown(const View<const Real>& numbers) const {
    if (solve_.only_plans()) return {};
    if (!std::isfinite(numbers[last_curvature])) return solve_.overflow();
    if (numbers[step_length] > 0) return {};
    const bool is_matrix = numbers[last_curvature] < 0 || jacobi_ || numbers[last_rz] > 0;
    return fmt::format("the {} is not positive definite: iteration {} found a {} <= 0",
                       is_matrix ? "matrix" : "preconditioner", solve_.iterations() + 1,
                       is_matrix ? "direction p with p'Ap" : "residual r with r'Mr");
  }

  detail::Solve<T>& solve_;
  const VectorSpace<T>& space_ = solve_.space;
  Runtime& runtime_ = space_.runtime();
  const std::optional<LinearOperator<T>>& preconditioner_ = solve_.system.preconditioner;
  std::shared_ptr<const detail::Inspected<T>> matrix_ =
      detail::state_as<detail::Inspected>(solve_.system.a);
  std::shared_ptr<const detail::InverseDiagonal<T>> jacobi_ =
      preconditioner_ ? detail::state_as<detail::InverseDiagonal>(*preconditioner_) : nullptr;
  Buffer<T> p_ = space_.make();
  Buffer<T> q_ = space_.make();
  Buffer<Real> numbers_ = runtime_.buffer<Real>(cg_numbers);
  Buffer<Real> pq_ = runtime_.buffer<Real>(1);
  Buffer<Real> rr_ = runtime_.buffer<Real>(1);
  Buffer<Real> rz_ = runtime_.buffer<Real>(1);
};

template <class T>
std::string diagonal_that_is_not_positive(const std::vector<T>& diagonal, const Division& rows) {
  const auto bad = std::ranges::find_if(diagonal, [](T entry) { return !(std::real(entry) > 0); });
  if (bad == diagonal.end()) return rows.first_of({});
  return rows.first_of(fmt::format("the matrix is not positive definite: ({0}, {0}) is {1}",
                                   rows.own.lo[0] + (bad - diagonal.begin()) + 1, std::real(*bad)));
}

template <class T>
auto cg_system(const LinearOperator<T>& a, std::optional<LinearOperator<T>> preconditioner,
               bool wants_diagonal) {
  std::string flaw;
  if (const auto matrix = detail::state_as<detail::Inspected>(a)) {
    if (!matrix->asymmetry().empty()) throw UsageError(matrix->asymmetry());
    std::vector<T> diagonal = diagonal_of(matrix->csr, matrix->division);
    flaw = diagonal_that_is_not_positive(diagonal, matrix->division);
    if (wants_diagonal && flaw.empty()) {
      preconditioner.emplace(
          std::make_shared<detail::InverseDiagonal<T>>(matrix->division, std::move(diagonal)));
    }
  }
  return std::make_shared<const detail::System<T>>(
      a, preconditioner,
      [](detail::Solve<T>& solve) { return std::make_unique<CgIteration<T>>(solve); }, flaw);
}

}  // namespace

template <Scalar T>
ConjugateGradient<T>::ConjugateGradient(const LinearOperator<T>& a)
    : KrylovSolver<T>(cg_system<T>(a, std::nullopt, true)) {}

template <Scalar T>
ConjugateGradient<T>::ConjugateGradient(
    const LinearOperator<T>& a,
    const std::type_identity_t<std::optional<LinearOperator<T>>>& preconditioner)
    : KrylovSolver<T>(cg_system(a, preconditioner, false)) {}

template class ConjugateGradient<float>;
template class ConjugateGradient<double>;
template class ConjugateGradient<std::complex<float>>;
template class ConjugateGradient<std::complex<double>>;

}  // namespace hetra::sparse
