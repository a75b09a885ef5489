#include "symmetry.hpp"

#include <hetra/box.hpp>
#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hetra::sparse {
namespace {

// It admits a matrix that was assembled in single precision, or saved with seven digits.
constexpr double rounding_level = 1e-6;

double conjugate(double value) { return value; }
std::complex<double> conjugate(std::complex<double> value) { return std::conj(value); }

std::string spelled(double value) { return fmt::format("{}", value); }
std::string spelled(std::complex<double> value) {
  return fmt::format("{}{:+}i", value.real(), value.imag());
}

}  // namespace

template <Scalar T>
std::vector<double> diagonal_of_hermitian(const Csr<T>& matrix) {
  const auto& [rows, cols, starts, columns, values] = matrix;
  if (rows != cols) throw UsageError(fmt::format("the matrix is {} x {}, not square", rows, cols));
  std::vector<double> diagonal(static_cast<std::size_t>(rows));
  for (Index row = 0; row < rows; ++row) {
    for (Index at = starts[row]; at < starts[row + 1]; ++at) {
      if (columns[at] == row) diagonal[row] += std::real(values[at]);
    }
  }
  // Each row is asked for its columns in rising order.
  std::vector<std::int64_t> cursors = starts;
  for (Index row = 0; row < rows; ++row) {
    for (Index at = starts[row]; at < starts[row + 1]; ++at) {
      const Index column = columns[at];
      std::int64_t& cursor = cursors[column];
      while (cursor < starts[column + 1] && columns[cursor] < row) ++cursor;
      const T mirror = cursor < starts[column + 1] && columns[cursor] == row ? values[cursor] : T{};
      if (values[at] == conjugate(mirror)) continue;
      // An entry that has cancelled to nearly nothing carries the rounding of larger ones.
      const double scale =
          std::sqrt(std::abs(diagonal[row])) * std::sqrt(std::abs(diagonal[column]));
      if (std::abs(values[at] - conjugate(mirror)) >
          rounding_level * std::max(std::abs(values[at]), scale)) {
        throw UsageError(
            fmt::format("the matrix is not {0}: ({1}, {2}) is {3}, but ({2}, {1}) is {4}",
                        std::is_floating_point_v<T> ? "symmetric" : "Hermitian", row + 1,
                        column + 1, spelled(values[at]), spelled(mirror)));
      }
    }
  }
  return diagonal;
}

template std::vector<double> diagonal_of_hermitian(const Csr<double>&);
template std::vector<double> diagonal_of_hermitian(const Csr<std::complex<double>>&);

}  // namespace hetra::sparse
