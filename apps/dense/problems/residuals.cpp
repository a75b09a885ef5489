#include "dense/problems/residuals.hpp"

#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace hetra::dense_runs {
namespace {

using dense::Routine;
// Its range holds any product of two norms, and its rounding is small beside what is measured.
using Wide = long double;
using Vector = std::vector<Wide>;

template <class T>
constexpr Wide unit_roundoff = std::numeric_limits<T>::epsilon() / 2;

// Unlike std::max, it keeps a NaN.
Wide larger(Wide a, Wide b) { return std::isnan(a) || a > b ? a : b; }

Wide largest_of(const auto& values) {
  Wide largest = 0;
  for (const Wide value : values) largest = larger(largest, std::abs(value));
  return largest;
}

Wide distance(Vector a, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return largest_of(a);
}

double scaled(Wide error, Wide scale) {
  return error == 0 ? 0 : static_cast<double>(error / scale);
}

Vector product(const Source& a, const Vector& x, bool transposed = false) {
  Vector y(transposed ? a.cols() : a.rows());
  a.for_each([&](Index i, Index j, double value) {
    y[transposed ? j : i] += value * x[transposed ? i : j];
  });
  return a.summed(y);
}

Wide norm(const Source& a, bool transposed = false) {
  Vector sums(transposed ? a.cols() : a.rows());
  a.for_each([&](Index i, Index j, double value) { sums[transposed ? j : i] += std::abs(value); });
  return largest_of(a.summed(sums));
}

template <class T>
Wide norm(const Factors<T>& a) {
  Vector sums(a.rows);
  a.for_each_column([&](Index /*j*/, std::span<const T> column) {
    for (Index i = 0; i < a.rows; ++i) sums[i] += std::abs(column[i]);
  });
  return largest_of(sums);
}

template <class T>
Vector times_upper(const Factors<T>& a, const Vector& x) {
  Vector y(a.rows);
  a.for_each_column([&](Index j, std::span<const T> column) {
    for (Index i = 0; i < std::min(j + 1, a.rows); ++i) y[i] += column[i] * x[j];
  });
  return y;
}

template <class T>
Vector times_cholesky(const Factors<T>& l, const Vector& x) {
  Vector y(l.rows);
  l.for_each_column([&](Index j, std::span<const T> column) {
    Wide sum = 0;
    for (Index i = j; i < l.rows; ++i) sum += column[i] * x[i];
    for (Index i = j; i < l.rows; ++i) y[i] += column[i] * sum;
  });
  return y;
}

template <class T>
Vector times_lu(const Factors<T>& a, const Vector& x) {
  Vector y = times_upper(a, x);
  const auto eliminate = [&](Index j, std::span<const T> column) {
    for (Index i = j + 1; i < a.rows; ++i) y[i] += column[i] * y[j];
  };
  a.for_each_column(eliminate, Factors<T>::Order::backward);
  for (Index j = std::ssize(a.pivots) - 1; j >= 0; --j) std::swap(y[j], y.at(a.pivots[j] - 1));
  return y;
}

template <class T>
Vector times_qr(const Factors<T>& a, const Vector& x) {
  Vector y = times_upper(a, x);
  const auto reflect = [&](Index j, std::span<const T> column) {
    if (j >= std::ssize(a.tau)) return;
    Wide sum = y[j];
    for (Index i = j + 1; i < a.rows; ++i) sum += column[i] * y[i];
    sum *= a.tau[j];
    y[j] -= sum;
    for (Index i = j + 1; i < a.rows; ++i) y[i] -= column[i] * sum;
  };
  a.for_each_column(reflect, Factors<T>::Order::backward);
  return y;
}

template <class T>
Vector times_all(const Factors<T>& a, const Vector& x) {
  Vector y(a.rows);
  a.for_each_column([&](Index j, std::span<const T> column) {
    for (Index i = 0; i < a.rows; ++i) y[i] += column[i] * x[j];
  });
  return y;
}

template <class T>
Vector column_of(Runtime& runtime, const Buffer<const T, 2>& columns, Index j) {
  if (runtime.ranks() > 1) runtime.drop_copies(columns);
  const auto view = runtime.host_view(in(columns.slice(j, j + 1)));
  return {view.data(), view.data() + view.size()};
}

}  // namespace

template <class T>
double factor_residual(const Source& a, const Factors<T>& factors) {
  Vector x(a.cols());
  std::mt19937 random(1);
  for (Wide& sign : x) sign = random() % 2 == 0 ? 1 : -1;
  const Vector y = product(a, x);
  const Wide scale = static_cast<Wide>(std::max(a.rows(), a.cols())) * unit_roundoff<T> * norm(a);
  if (factors.routine == Routine::invert) {
    const Wide error = distance(times_all(factors, y), x);
    return factors.as_on_first_rank(scaled(error, scale * norm(factors)));
  }
  const Vector found = factors.routine == Routine::cholesky ? times_cholesky(factors, x)
                       : factors.routine == Routine::lu     ? times_lu(factors, x)
                                                            : times_qr(factors, x);
  return factors.as_on_first_rank(scaled(distance(y, found), scale));
}

template <class T>
double solution_residual(Runtime& runtime, const Source& a, const Source& b,
                         const Buffer<const T, 2>& x) {
  const Wide size = norm(a);
  const Wide transposed_size = a.rows() == a.cols() ? 0 : norm(a, true);
  const Wide rounding = static_cast<Wide>(a.rows()) * unit_roundoff<T>;
  Wide worst = 0;
  for (Index j = 0; j < b.cols(); ++j) {
    const Vector given = b.column(j);
    const Vector found = column_of(runtime, x, j);
    Vector r = product(a, found);
    for (Index i = 0; i < a.rows(); ++i) r[i] -= given[i];
    const Wide scale = rounding * (size * largest_of(found) + largest_of(given));
    worst = larger(worst, a.rows() == a.cols()
                              ? scaled(largest_of(r), scale)
                              : scaled(largest_of(product(a, r, true)), scale * transposed_size));
  }
  return static_cast<double>(worst);
}

template double factor_residual(const Source&, const Factors<float>&);
template double factor_residual(const Source&, const Factors<double>&);
template double solution_residual(Runtime&, const Source&, const Source&,
                                  const Buffer<const float, 2>&);
template double solution_residual(Runtime&, const Source&, const Source&,
                                  const Buffer<const double, 2>&);

}  // namespace hetra::dense_runs
