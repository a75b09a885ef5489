// Van der Vorst's method, preconditioned on the right. The coefficients are worked out on the
// devices, and the host reads them once in an iteration.
#include <hetra/sparse/solvers.hpp>

#include <fmt/core.h>

#include <cmath>

#include "solvers/solve.hpp"

namespace hetra::sparse {
namespace {

// Three weights for each call of accumulate(), and then single numbers.
constexpr Index for_half_step = 0;
constexpr Index for_solution = 3;
constexpr Index for_residual = 6;
constexpr Index for_direction = 9;
constexpr Index rho_at = 12;  // conj(shadow) . r
constexpr Index square_at = 13;
constexpr Index bicgstab_numbers = 14;

// Takes the two sums of the last pass, and clears them. A quotient that does not exist becomes 0,
// which keeps x finite and tells the host of the breakdown.
constexpr auto choose_weights = scalar_kernel(
    "bicgstab weights", [](auto /*i*/, auto stage, auto unscale, auto sums, auto numbers) {
      constexpr ElementOf<decltype(numbers)> zero{};
      const auto or_zero = [&](const auto& value) {
        return k::select(k::isfinite(k::abs(value)), value, zero);
      };
      const auto dot = conjugate(sums[0]);
      k::when(stage == 0, [&] { numbers[for_half_step + 1] = or_zero(-numbers[rho_at] / dot); });
      const auto alpha = -numbers[for_half_step + 1];
      k::when(stage == 1, [&] {
        const auto omega = or_zero(sums[0] / sums[1]);
        numbers[for_solution + 1] = alpha * unscale;
        numbers[for_solution + 2] = omega * unscale;
        numbers[for_residual + 1] = -omega;
      });
      k::when(stage == 2, [&] {
        const auto omega = -numbers[for_residual + 1];
        const auto beta = or_zero(dot / numbers[rho_at] * (alpha / omega));
        numbers[for_direction] = beta;
        numbers[for_direction + 2] = -beta * omega;
        numbers[rho_at] = dot;
        numbers[square_at] = sums[1];
      });
      sums[0] = zero;
      sums[1] = zero;
    });

template <Scalar T>
class BiCgStabIteration final : public detail::Iteration {
 public:
  explicit BiCgStabIteration(detail::Solve<T>& solve) : solve_(solve) {}

  std::string iterate() override {
    // The residual wanders, and may take long to get below its best.
    constexpr Index patience = 500;
    constexpr int most_breakdowns = 10;
    double best = solve_.length();
    Index best_at = solve_.iterations();
    int breakdowns = 0;
    start(false);
    while (solve_.exhaustion().empty()) {
      const auto [length, has_broken_down] = step();
      if (!std::isfinite(length)) return solve_.overflow();
      if (solve_.count(length)) return {};
      if (length < 0.99 * best) {
        best = length;
        best_at = solve_.iterations();
        breakdowns = 0;
      }
      if (solve_.iterations() > std::max(best_at + patience, 2 * best_at))
        return solve_.stagnation(solve_.relative(best));
      if (!has_broken_down) continue;
      if (++breakdowns == most_breakdowns) {
        return fmt::format("BiCGStab has broken down {} times without progress, by iteration {}",
                           most_breakdowns, solve_.iterations());
      }
      solve_.true_residual();
      start(breakdowns > 1);
    }
    return solve_.exhaustion();
  }

 private:
  struct Step {
    double length;
    bool has_broken_down;
  };

  // The same shadow vector would break down in the same way again, so it may be mixed with A r.
  void start(bool varies_shadow) {
    space_.scale(1, solve_.r, p_);
    space_.scale(1, solve_.r, shadow_);
    shadow_length_ = solve_.length();
    if (varies_shadow) {
      multiply(p_, y_, v_);
      const double size = space_.norm(v_);
      if (std::isnormal(size)) space_.combine(RealOf<T>(shadow_length_ / size / 2), v_, 1, shadow_);
    }
    const T rho = space_.dot(shadow_, solve_.r);
    set_numbers(runtime_, sums_);
    const auto numbers = runtime_.host_view(overwrite(numbers_));
    std::ranges::fill(numbers, T{});
    for (const Index at : {for_half_step, for_solution, for_residual, for_direction + 1})
      numbers[at] = 1;
    numbers[rho_at] = rho;
  }

  // Returns the preconditioned `from`, which is in `scratch` if there is a preconditioner.
  Buffer<T> multiply(const Buffer<T>& from, const Buffer<T>& scratch, const Buffer<T>& to) const {
    const auto& preconditioner = solve_.system.preconditioner;
    if (preconditioner) preconditioner->apply(from, scratch);
    const Buffer<T>& input = preconditioner ? scratch : from;
    solve_.system.a.apply(input, to);
    return input;
  }

  void weigh(int stage, const Buffer<T>& a, const Buffer<T>& b) const {
    space_.add_dots(a, b, sums_);
    runtime_.parallel_for(1, choose_weights, stage, solve_.unscale(), inout(sums_),
                          inout(numbers_));
  }

  Step step() const {
    const Buffer<T>& r = solve_.r;
    const auto weights = [&](Index at) { return numbers_.slice(at, at + 3); };
    const Buffer<T> y = multiply(p_, y_, v_);
    weigh(0, v_, shadow_);
    space_.accumulate(weights(for_half_step), v_, v_, r);
    const Buffer<T> z = multiply(r, z_, t_);
    weigh(1, t_, r);
    space_.accumulate(weights(for_solution), y, z, solve_.x);
    space_.accumulate(weights(for_residual), t_, t_, r);
    weigh(2, r, shadow_);
    space_.accumulate(weights(for_direction), r, v_, p_);

    const auto numbers = runtime_.host_view(in(numbers_));
    const double length = std::sqrt(std::real(numbers[square_at]));
    // Once rho is only rounding error, so are the coefficients that follow from it.
    const bool is_orthogonal = std::abs(numbers[rho_at]) <= epsilon_of<T> * length * shadow_length_;
    return {length, is_orthogonal || numbers[for_direction] == T{}};
  }

  detail::Solve<T>& solve_;
  const VectorSpace<T>& space_ = solve_.space;
  Runtime& runtime_ = space_.runtime();
  Buffer<T> shadow_ = space_.make();
  Buffer<T> p_ = space_.make();
  Buffer<T> v_ = space_.make();
  Buffer<T> t_ = space_.make();
  Buffer<T> y_ = space_.make();
  Buffer<T> z_ = space_.make();
  Buffer<T> sums_ = runtime_.buffer<T>(2);
  Buffer<T> numbers_ = runtime_.buffer<T>(bicgstab_numbers);
  double shadow_length_ = 0;
};

}  // namespace

template <Scalar T>
BiCgStab<T>::BiCgStab(const LinearOperator<T>& a,
                      const std::type_identity_t<std::optional<LinearOperator<T>>>& preconditioner)
    : KrylovSolver<T>(std::make_shared<const detail::System<T>>(
          a, preconditioner,
          [](detail::Solve<T>& solve) { return std::make_unique<BiCgStabIteration<T>>(solve); })) {}

template class BiCgStab<float>;
template class BiCgStab<double>;
template class BiCgStab<std::complex<float>>;
template class BiCgStab<std::complex<double>>;

}  // namespace hetra::sparse
