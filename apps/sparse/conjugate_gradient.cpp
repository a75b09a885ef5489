// An iteration is three kernels over the vectors, and two of one item that work out its step
// lengths. All of that stays on the devices, and the host reads a few numbers once an iteration.
#include <hetra/sparse/conjugate_gradient.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "inspected.hpp"
#include "symmetry.hpp"

namespace hetra::sparse {
namespace {

// The real part of conj(a) b.
template <class T>
auto real_dot(const auto& a, const auto& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a * b;
  } else {
    return k::real(a) * k::real(b) + k::imag(a) * k::imag(b);
  }
}

template <class View>
using ElementOf = typename View::value_type;

struct ProductAndDot {
  static constexpr bool reads_own_rows = true;

  void operator()(auto row, auto sum, auto p, auto q, auto pq) const {
    q[row] = sum;
    pq[0] += real_dot<ElementOf<decltype(q)>>(p[row], sum);
  }
  static void on_cpu(const auto& a, Box<1> rows, auto p, auto q, auto pq) {
    pq[0] += a.multiply_and_dot(rows, p.data(), q.data());
  }
};

// The places of the numbers that an iteration works with.
enum Number : std::uint8_t {
  step_length,
  direction_weight,
  last_curvature,
  last_rr,
  last_rz,
  number_count
};

constexpr Kernel next_residual{
    "cg residual", [](auto i, auto numbers, auto q, auto inverse, auto r, auto rr, auto rz) {
      const auto value = r[i] - numbers[Index{step_length}] * q[i];
      const auto square = real_dot<ElementOf<decltype(r)>>(value, value);
      r[i] = value;
      rr[0] += square;
      rz[0] += square * inverse[i];
    }};

// After a breakdown the step is 0, and x has to stay as it is even if p is not finite.
constexpr Kernel next_direction{
    "cg direction", [](auto i, auto unscale, auto numbers, auto inverse, auto r, auto p, auto x) {
      const auto step = numbers[Index{step_length}] * unscale;
      x[i] += step * k::select(step == 0, ElementOf<decltype(p)>{}, +p[i]);
      p[i] = inverse[i] * r[i] + numbers[Index{direction_weight}] * p[i];
    }};

// Each of these two also clears the sums that the next kernel reduces into.
constexpr Kernel choose_step{"cg step", [](auto /*i*/, auto pq, auto numbers, auto rr, auto rz) {
                               const auto step = numbers[Index{last_rz}] / pq[0];
                               const auto is_sound = k::all(pq[0] > 0, k::isfinite(step));
                               numbers[Index{step_length}] = k::select(is_sound, step, 0.0);
                               numbers[Index{last_curvature}] =
                                   k::select(k::any(is_sound, pq[0] <= 0), +pq[0],
                                             std::numeric_limits<double>::infinity());
                               rr[0] = 0;
                               rz[0] = 0;
                             }};

constexpr Kernel choose_weight{"cg weight",
                               [](auto /*i*/, auto rr, auto rz, auto numbers, auto pq) {
                                 numbers[Index{direction_weight}] = rz[0] / numbers[Index{last_rz}];
                                 numbers[Index{last_rr}] = rr[0];
                                 numbers[Index{last_rz}] = rz[0];
                                 pq[0] = 0;
                               }};

constexpr Kernel scale_vector{
    "cg scale", [](auto i, auto factor, auto from, auto to) { to[i] = factor * from[i]; }};
constexpr Kernel clear_vector{"cg clear", [](auto i, auto x) { x[i] = ElementOf<decltype(x)>{}; }};
constexpr Kernel largest_element{
    "cg largest", [](auto i, auto b, auto largest) {
      const auto size = k::abs(b[i]);
      largest[0] = k::max(largest[0],
                          k::select(k::isnan(size), std::numeric_limits<double>::infinity(), size));
    }};

}  // namespace

template <DoubleScalar T>
struct ConjugateGradient<T>::State {
  explicit State(const SparseMatrix<T>& given) : matrix(given) {
    Runtime& runtime = rows.runtime;
    const std::vector<double> diagonal = diagonal_of_hermitian(runtime, rows.csr);
    const auto invert = [](double entry) { return 1 / entry; };
    for (const auto& [box, rank] : division()) {
      const auto view = runtime.scatter(inverse.slice(box), rank);
      if (rank == runtime.rank()) std::ranges::transform(diagonal, view.data(), invert);
    }
    if (division().empty()) {
      std::ranges::transform(diagonal, runtime.host_view(overwrite(inverse)).data(), invert);
    }
    const auto bad = std::ranges::find_if(diagonal, [](double entry) { return !(entry > 0); });
    if (bad != diagonal.end()) {
      const Index first = division().empty() ? 0 : division()[runtime.rank()].box.lo[0];
      flaw = fmt::format("the matrix is not positive definite: ({0}, {0}) is {1}",
                         first + (bad - diagonal.begin()) + 1, *bad);
    }
    if (division().empty()) return;
    const std::vector<std::string> all = runtime.all_gather(flaw);
    if (const auto first = std::ranges::find_if_not(all, &std::string::empty); first != all.end()) {
      flaw = *first;
    }
  }

  const Ownership<1>& division() const { return rows.halos.division(); }

  template <class Element>
  Buffer<Element> vector() const {
    const auto made = rows.runtime.template buffer<Element>(matrix.rows());
    if (!division().empty()) rows.runtime.distribute(made, division());
    return made;
  }

  SparseMatrix<T> matrix;
  const detail::Inspected<T>& rows = *matrix.state_;
  Buffer<double> inverse = vector<double>();
  std::string flaw;
};

// r and p are kept times a power of two that brings b near 1, so that their squares stay in range.
template <DoubleScalar T>
class ConjugateGradient<T>::Run {
 public:
  Run(const State& state, const Buffer<const T>& b, const Buffer<T>& x, const Stopping& stopping)
      : state_(state),
        runtime_(state.rows.runtime),
        n_(state.matrix.rows()),
        b_(b),
        x_(x),
        tolerance_(stopping.tolerance),
        most_iterations_(stopping.max_iterations.value_or(std::max<Index>(1000, 10 * n_))) {
    if (b.size() != n_ || x.size() != n_) {
      throw UsageError(
          fmt::format("a matrix of {} rows cannot take a b of {} elements and an x of {}", n_,
                      b.size(), x.size()));
    }
    if (b.overlaps(x)) throw UsageError("b and x must not overlap");
    if (!(tolerance_ >= 0) || std::isinf(tolerance_)) {
      throw UsageError(
          fmt::format("the tolerance {} is not a finite number of 0 or more", tolerance_));
    }
    if (most_iterations_ < 0)
      throw UsageError(fmt::format("the limit of {} iterations is negative", most_iterations_));
  }

  Convergence solve(bool has_guess) {
    launch(largest_element, in(b_), reduce(zeroed(rr_sum_), maximum));
    const double largest = value_of(rr_sum_);
    if (!has_guess || largest == 0) clear(x_);
    if (largest == 0) return {.converged = true};
    if (std::isinf(largest)) return {.residual = largest, .cause = "b holds an infinity or a NaN"};
    scale_ = std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
    clear(q_);
    restart();
    bb_ = rr_;

    result_.residual = has_guess ? true_residual() : 1;
    // The updated residual drifts from the true one, so each round begins from the true one.
    while (!(result_.residual <= tolerance_) && result_.cause.empty()) {
      const double before = result_.residual;
      result_.cause = state_.flaw.empty() ? iterate() : state_.flaw;
      result_.residual = true_residual();
      if (result_.cause.empty() && !(result_.residual < before / 2) &&
          result_.residual > tolerance_) {
        result_.cause =
            fmt::format("rounding keeps the residual at {:.3g}, above the tolerance of {:g}",
                        result_.residual, tolerance_);
      }
    }
    result_.converged = result_.residual <= tolerance_;
    if (result_.converged) result_.cause.clear();
    return result_;
  }

 private:
  void launch(const auto& kernel, const auto&... arguments) const {
    runtime_.parallel_for(n_, kernel, arguments..., on(state_.division()));
  }
  Buffer<double> zeroed(const Buffer<double>& sum) const {
    runtime_.host_view(overwrite(sum))[0] = 0;
    return sum;
  }
  double value_of(const Buffer<double>& sum) const { return runtime_.host_view(in(sum))[0]; }
  void clear(const Buffer<T>& vector) const { launch(clear_vector, out(vector)); }
  auto streaming(double flops, double vectors) const {
    const auto n = static_cast<double>(n_);
    return cost(
        Cost{flops * n * sizeof(T) / sizeof(double), n * (vectors * sizeof(T) + sizeof(double))});
  }

  void set_step(double step) const {
    const auto numbers = runtime_.host_view(overwrite(numbers_));
    std::ranges::fill(numbers, 0.0);
    numbers[step_length] = step;
    numbers[last_rz] = rz_;
  }

  void update_residual() const {
    launch(next_residual, in(numbers_), in(q_), in(state_.inverse), inout(r_),
           reduce(rr_sum_, plus), reduce(rz_sum_, plus), streaming(6, 3));
  }

  void update_direction() const {
    launch(next_direction, 1 / scale_, in(numbers_), in(state_.inverse), in(r_), inout(p_),
           inout(x_), streaming(5, 5));
  }

  // r = b - q
  void restart() {
    launch(scale_vector, scale_, in(b_), out(r_));
    set_step(scale_);
    zeroed(rr_sum_);
    zeroed(rz_sum_);
    update_residual();
    rr_ = value_of(rr_sum_);
    rz_ = value_of(rz_sum_);
  }

  double true_residual() {
    state_.matrix.multiply(x_, q_);
    restart();
    return std::sqrt(rr_ / bb_);
  }

  // Until the updated residual is small enough. Returns why it could not go on, if it could not.
  std::string iterate() {
    // Below this it is no longer the residual of x.
    const double aim = std::max(tolerance_, std::numeric_limits<double>::epsilon() / 16);
    clear(p_);
    set_step(0);
    zeroed(pq_sum_);
    update_direction();
    do {
      if (result_.iterations == most_iterations_) {
        return fmt::format("it has not converged in {} iterations", most_iterations_);
      }
      state_.rows.template launch<ProductAndDot>("cg product", p_, out(q_), reduce(pq_sum_, plus));
      runtime_.parallel_for(1, choose_step, in(pq_sum_), inout(numbers_), out(rr_sum_),
                            out(rz_sum_));
      update_residual();
      runtime_.parallel_for(1, choose_weight, in(rr_sum_), in(rz_sum_), inout(numbers_),
                            out(pq_sum_));
      update_direction();

      const auto numbers = runtime_.host_view(in(numbers_));
      const double curvature = numbers[last_curvature];
      if (curvature <= 0) {
        return fmt::format(
            "the matrix is not positive definite: iteration {} found a direction p with p'Ap <= 0",
            result_.iterations + 1);
      }
      if (!std::isfinite(curvature)) {
        return fmt::format(
            "iteration {} broke down: the input holds an infinity or a NaN, or its values overflow",
            result_.iterations + 1);
      }
      rr_ = numbers[last_rr];
      ++result_.iterations;
    } while (!(std::sqrt(rr_ / bb_) <= aim));
    return {};
  }

  const State& state_;
  Runtime& runtime_;
  Index n_;
  Buffer<const T> b_;
  Buffer<T> x_;
  double tolerance_;
  Index most_iterations_;
  Buffer<T> r_ = state_.template vector<T>();
  Buffer<T> p_ = state_.template vector<T>();
  Buffer<T> q_ = state_.template vector<T>();
  Buffer<double> numbers_ = runtime_.buffer<double>(number_count);
  Buffer<double> pq_sum_ = runtime_.buffer<double>(1);
  Buffer<double> rr_sum_ = runtime_.buffer<double>(1);
  Buffer<double> rz_sum_ = runtime_.buffer<double>(1);
  double scale_ = 1;
  double bb_ = 0;
  double rr_ = 0;
  double rz_ = 0;
  Convergence result_;
};

template <DoubleScalar T>
ConjugateGradient<T>::ConjugateGradient(const SparseMatrix<T>& matrix)
    : state_(std::make_shared<const State>(matrix)) {}

template <DoubleScalar T>
Convergence ConjugateGradient<T>::solve(const Buffer<const T>& b, const Buffer<T>& x,
                                        const Stopping& stopping) const {
  return Run(*state_, b, x, stopping).solve(false);
}

template <DoubleScalar T>
Convergence ConjugateGradient<T>::improve(const Buffer<const T>& b, const Buffer<T>& x,
                                          const Stopping& stopping) const {
  return Run(*state_, b, x, stopping).solve(true);
}

template class ConjugateGradient<double>;
template class ConjugateGradient<std::complex<double>>;

}  // namespace hetra::sparse
