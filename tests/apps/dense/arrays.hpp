// Column-major arrays, and the kinds of matrix that LAPACK's tests use, in plain loops.
#pragma once

#include <hetra/dense/solver.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace hetra::test {

// The padding under each column is NaN, so a routine that reads it fails.
template <class T>
struct Array {
  Array(Index height, Index width, Index padding = 0)
      : rows(height),
        cols(width),
        ld(height + padding),
        values(static_cast<std::size_t>(ld * cols), std::numeric_limits<T>::quiet_NaN()) {
    each([](Index, Index, T& value) { value = 0; });
  }
  template <class U>
  explicit Array(const Array<U>& other, Index padding) : Array(other.rows, other.cols, padding) {
    each([&](Index i, Index j, T& value) { value = static_cast<T>(other(i, j)); });
  }

  T& operator()(Index row, Index col) { return values.data()[col * ld + row]; }
  T operator()(Index row, Index col) const { return values.data()[col * ld + row]; }
  void each(const auto& visit) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) visit(i, j, (*this)(i, j));
    }
  }

  dense::Matrix<T> in(const dense::Solver& solver) {
    return solver.wrap(values.data(), rows, cols, ld);
  }
  bool keeps_its_padding() const {
    const auto is_nan = [](T value) { return std::isnan(value); };
    return std::ranges::count_if(values, is_nan) == (ld - rows) * cols;
  }

  Index rows;
  Index cols;
  Index ld;
  std::vector<T> values;
};

using Doubles = Array<double>;

inline Doubles array_of(Index rows, Index cols, const auto& element) {
  Doubles a(rows, cols);
  a.each([&](Index i, Index j, double& value) { value = element(i, j); });
  return a;
}

inline Doubles identity(Index n) {
  return array_of(n, n, [](Index i, Index j) { return i == j ? 1 : 0; });
}

inline Doubles transposed(const Doubles& a) {
  return array_of(a.cols, a.rows, [&](Index i, Index j) { return a(j, i); });
}

inline Doubles operator-(const Doubles& a, const Doubles& b) {
  return array_of(a.rows, a.cols, [&](Index i, Index j) { return a(i, j) - b(i, j); });
}

inline Doubles operator*(const Doubles& a, const Doubles& b) {
  Doubles c(a.rows, b.cols);
  for (Index j = 0; j < b.cols; ++j) {
    double* column = c.values.data() + j * c.ld;
    for (Index k = 0; k < a.cols; ++k) {
      const double* source = a.values.data() + k * a.ld;
      const double factor = b(k, j);
      for (Index i = 0; i < a.rows; ++i) column[i] += source[i] * factor;
    }
  }
  return c;
}

// The largest sum of a column, or NaN.
inline double norm(const Doubles& a) {
  double largest = 0;
  for (Index j = 0; j < a.cols; ++j) {
    double sum = 0;
    for (Index i = 0; i < a.rows; ++i) sum += std::abs(a(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

inline Doubles uniform(Index rows, Index cols, unsigned seed = 1) {
  std::mt19937 random(seed);
  return array_of(rows, cols, [&](Index, Index) { return 0x1p-31 * double(random()) - 1; });
}

// Three random reflections, from the left.
inline Doubles rotated(Doubles a, unsigned seed) {
  for (unsigned i = 0; i < 3; ++i) {
    const Doubles v = uniform(a.rows, 1, 3 * seed + i);
    Doubles scaled = v;
    const double length = a.rows > 0 ? (transposed(v) * v)(0, 0) : 1;
    scaled.each([&](Index, Index, double& value) { value *= 2 / length; });
    a = a - scaled * (transposed(v) * a);
  }
  return a;
}

// Its singular values fall geometrically from 1 to 1 / `condition`.
inline Doubles conditioned(Index rows, Index cols, double condition, bool is_definite = false) {
  const auto last = static_cast<double>(std::max<Index>(1, std::min(rows, cols) - 1));
  const Doubles values = array_of(cols, rows, [&](Index i, Index j) {
    return i == j ? std::pow(condition, -static_cast<double>(i) / last) : 0;
  });
  Doubles a = rotated(transposed(rotated(values, 1)), is_definite ? 1 : 2);
  if (!is_definite) return a;
  return array_of(rows, cols, [&](Index i, Index j) { return a(std::max(i, j), std::min(i, j)); });
}

// Every pivot is in another row, most in another tile, and the diagonal is zero.
inline Doubles pivot_heavy(Index n) {
  Doubles a = uniform(n, n, 7);
  a.each([&](Index i, Index j, double& value) {
    value = i == (j + n / 2) % n ? 1 + value / 2 : i == j ? 0 : value * 1e-6;
  });
  return a;
}

}  // namespace hetra::test
