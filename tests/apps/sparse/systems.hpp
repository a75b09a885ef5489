// Linear systems, and their residuals in plain loops.
#pragma once

#include <hetra/runtime.hpp>
#include <hetra/sparse/load.hpp>

#include <cmath>
#include <vector>

namespace hetra::test {

inline sparse::Csr<double> generated(const char* name) {
  return std::get<sparse::Csr<double>>(sparse::load_matrix(name));
}

template <class T>
sparse::Csr<T> from_rows(const std::vector<std::vector<T>>& rows) {
  sparse::Csr<T> a{static_cast<int>(rows.size()), static_cast<int>(rows[0].size())};
  for (const std::vector<T>& row : rows) {
    for (int column = 0; column < a.cols; ++column) {
      if (row[column] == T{}) continue;
      a.columns.push_back(column);
      a.values.push_back(row[column]);
    }
    a.starts.push_back(a.entries());
  }
  return a;
}

template <class T>
double residual_of(const sparse::Csr<T>& a, const std::vector<T>& b, const std::vector<T>& x) {
  double residual = 0;
  double size = 0;
  for (int row = 0; row < a.rows; ++row) {
    T rest = b[row];
    for (auto j = a.starts[row]; j < a.starts[row + 1]; ++j) rest -= a.values[j] * x[a.columns[j]];
    residual = std::hypot(residual, double{std::abs(rest)});
    size = std::hypot(size, double{std::abs(b[row])});
  }
  return residual / size;
}

// A complex matrix gets the phases of a unitary similarity, so it stays Hermitian if it was.
template <class T>
sparse::Csr<T> converted(const sparse::Csr<double>& a) {
  sparse::Csr<T> made{a.rows, a.cols, a.starts, a.columns};
  for (int row = 0; row < a.rows; ++row) {
    for (auto at = a.starts[row]; at < a.starts[row + 1]; ++at) {
      if constexpr (std::is_floating_point_v<T>) {
        made.values.push_back(static_cast<T>(a.values[at]));
      } else {
        made.values.emplace_back(a.values[at] *
                                 std::polar(1.0, 0.2 * (std::sin(row) - std::sin(a.columns[at]))));
      }
    }
  }
  return made;
}

template <class T>
std::vector<T> waves(int size) {
  std::vector<T> b;
  for (int i = 0; i < size; ++i) {
    const std::complex<double> value = 0.5 + std::polar(1.0, i + 1.0);
    if constexpr (std::is_floating_point_v<T>) {
      b.push_back(static_cast<T>(value.real()));
    } else {
      b.emplace_back(value);
    }
  }
  return b;
}

template <class T>
std::vector<std::remove_const_t<T>> values_of(Runtime& runtime, const Buffer<T>& buffer) {
  const auto view = runtime.host_view(in(buffer));
  return {view.begin(), view.end()};
}

}  // namespace hetra::test
