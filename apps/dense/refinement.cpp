// Iterative refinement of a factorisation in single precision, with the criterion of LAPACK's
// dsgesv: each column's residual is within sqrt(n) eps |A| |x|, in the infinity norm.
#include <hetra/dense/solver.hpp>

#include <fmt/core.h>

#include <cmath>

#include "backends.hpp"
#include "elements.hpp"
#include "part.hpp"

namespace hetra::dense {
namespace {

template <class T>
using SingleOf = std::conditional_t<is_complex<T>, std::complex<float>, float>;

template <class T>
class Refiner {
 public:
  using Single = SingleOf<T>;

  Refiner(const Solver& solver, Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b)
      : solver_(solver), runtime_(runtime), a_(a), b_(b) {}

  // Leaves `b` alone unless it converges.
  bool run(int& steps) const {
    constexpr int most_steps = 30;
    const auto row_sums = runtime_.buffer<double>(Extent{std::ssize(strips_), n_});
    const Lu<Single> factors = solver_.unchecked().lu(rounded_copy(row_sums));
    const double bound =
        std::sqrt(n_) * std::numeric_limits<double>::epsilon() / 2 * largest_of(row_sums);
    // Such a matrix has been rounded to infinities, or mostly to zeros.
    if (bound > 1e20 || bound < 1e-45) return false;
    copy(b_, residual_);
    double last = INFINITY;
    for (steps = 0;; ++steps) {
      correct(factors, steps == 0);
      copy(b_, residual_);
      solver_.gemm(Operation::none, Operation::none, T{-1}, a_, x_, T{1}, residual_);
      const double error = backward_error();
      if (error <= bound) break;
      if (steps == most_steps || !(error < 0.7 * last)) return false;
      last = error;
    }
    copy(x_, b_);
    return true;
  }

  Matrix<T> exact_copy() const {
    const Matrix<T> made = like_a<T>();
    for (const Span strip : strips_)
      copy({a_.columns.slice(strip.begin, strip.end)},
           {made.columns.slice(strip.begin, strip.end)});
    return made;
  }

 private:
  template <class Number>
  Matrix<Number> like_a() const {
    const Matrix<Number> made{runtime_.buffer<Number>(a_.columns.extent())};
    for (const auto& [box, rank] : runtime_.ownership(a_.columns))
      runtime_.distribute(made.columns.slice(box), Ownership<2>{{{{}, box.extent()}, rank}});
    return made;
  }

  void copy(const Matrix<T>& from, const Matrix<T>& to) const {
    runtime_.submit(
        "copy",
        [](View<const T, 2> source, View<T, 2> target) {
          for (Index j = 0; j < source.extent(0); ++j)
            std::copy_n(&source(j, 0), source.extent(1), &target(j, 0));
        },
        in(from.columns), hetra::overwrite(to.columns));
  }

  // Each strip also leaves its part of the sums of the rows.
  Matrix<Single> rounded_copy(const Buffer<double, 2>& row_sums) const {
    const Matrix<Single> made = like_a<Single>();
    const auto round = [](View<const T, 2> from, View<Single, 2> to, View<double, 2> sums) {
      std::ranges::fill(sums, 0.0);
      for (Index j = 0; j < from.extent(0); ++j) {
        const T* const source = &from(j, 0);
        Single* const target = &to(j, 0);
        double* const sum = sums.data();
        for (Index i = 0, n = from.extent(1); i < n; ++i) {
          target[i] = static_cast<Single>(source[i]);
          sum[i] += magnitude(source[i]);
        }
      }
    };
    for (Index at = 0; const Span strip : strips_) {
      runtime_.submit("round", round, in(a_.columns.slice(strip.begin, strip.end)),
                      hetra::overwrite(made.columns.slice(strip.begin, strip.end)),
                      hetra::overwrite(row_sums.slice(at, at + 1)), priority(INT32_MAX));
      ++at;
    }
    return made;
  }

  double largest_of(const Buffer<double, 2>& row_sums) const {
    const auto parts = runtime_.host_view(in(row_sums));
    std::vector<double> sums(static_cast<std::size_t>(n_));
    for (Index at = 0; at < parts.extent(0); ++at) {
      for (Index i = 0; i < n_; ++i) sums[i] += parts(at, i);
    }
    return largest_in(sums.data());
  }

  // Infinity for a NaN.
  double largest_in(const auto* column) const {
    double largest = 0;
    for (Index i = 0; i < n_; ++i)
      largest = is_finite(column[i]) ? std::max(largest, magnitude(column[i])) : INFINITY;
    return largest;
  }

  // Each residual is scaled to about 1 first, since it may be far outside the range of a float.
  void correct(const Lu<Single>& factors, bool is_first) const {
    std::vector<double> sizes;
    {
      const auto r = runtime_.host_view(in(residual_.columns));
      const auto rounded = runtime_.host_view(hetra::overwrite(correction_.columns));
      for (Index j = 0; j < b_.cols(); ++j) {
        sizes.push_back(std::max(largest_in(&r(j, 0)), std::numeric_limits<double>::min()));
        for (Index i = 0; i < n_; ++i) rounded(j, i) = static_cast<Single>(r(j, i) / sizes[j]);
      }
    }
    factors.solve(correction_);
    const auto found = runtime_.host_view(in(correction_.columns));
    const auto x = runtime_.host_view(is_first ? hetra::overwrite(x_.columns) : inout(x_.columns));
    for (Index j = 0; j < b_.cols(); ++j) {
      for (Index i = 0; i < n_; ++i)
        x(j, i) = (is_first ? T{} : x(j, i)) + sizes[j] * T{found(j, i)};
    }
  }

  // The largest |r| / |x| of a column.
  double backward_error() const {
    const auto r = runtime_.host_view(in(residual_.columns));
    const auto x = runtime_.host_view(in(x_.columns));
    double worst = 0;
    for (Index j = 0; j < b_.cols(); ++j) {
      const double left = largest_in(&r(j, 0));
      if (left > 0) worst = std::max(worst, std::isinf(left) ? left : left / largest_in(&x(j, 0)));
    }
    // Ranks that compute a product in full may round it differently, but have to take the same
    // steps.
    return runtime_.ranks() == 1 ? worst : std::ranges::max(runtime_.all_gather(worst));
  }

  const Solver& solver_;
  Runtime& runtime_;
  const Matrix<T>& a_;
  const Matrix<T>& b_;
  Index n_ = a_.rows();
  std::vector<Span> strips_ = cut({0, n_}, std::max<Index>(64, n_ / 32));
  Matrix<T> x_{runtime_.buffer<T>(b_.columns.extent())};
  Matrix<T> residual_{runtime_.buffer<T>(b_.columns.extent())};
  Matrix<Single> correction_{runtime_.buffer<Single>(b_.columns.extent())};
};

}  // namespace

template <Element T>
  requires(sizeof(std::abs(T{})) == sizeof(double))
Refinement Solver::solve_refined(const Matrix<T>& a, const Matrix<T>& b) const {
  if (a.rows() != a.cols() || b.rows() != a.rows()) {
    throw UsageError(
        fmt::format("solve_refined: the matrix is {} x {}, but must be square, with the {} rows of "
                    "the right-hand sides",
                    a.rows(), a.cols(), b.rows()));
  }
  if (a.columns.overlaps(b.columns))
    throw UsageError("solve_refined: the right-hand sides overlap the matrix");
  Refinement result;
  if (b.columns.size() == 0) return result;
  const Refiner<T> refiner(*this, backends_->runtime(), a, b);
  result.fell_back = !refiner.run(result.steps);
  if (result.fell_back) lu(refiner.exact_copy()).solve(b);
  return result;
}

template Refinement Solver::solve_refined(const Matrix<double>&, const Matrix<double>&) const;
template Refinement Solver::solve_refined(const Matrix<std::complex<double>>&,
                                          const Matrix<std::complex<double>>&) const;

}  // namespace hetra::dense
