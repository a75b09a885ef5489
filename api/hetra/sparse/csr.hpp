// Sparse matrices in host memory.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <variant>
#include <vector>

namespace hetra::sparse {

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
                 std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
concept DoubleScalar = std::same_as<T, double> || std::same_as<T, std::complex<double>>;

// Compressed sparse rows, counted from 0. Row r holds the entries from starts[r] up to but not
// including starts[r + 1], in order of increasing column.
template <class T>
struct Csr {
  std::int32_t rows = 0;
  std::int32_t cols = 0;
  std::vector<std::int64_t> starts = {0};
  std::vector<std::int32_t> columns;
  std::vector<T> values;

  std::int64_t entries() const { return static_cast<std::int64_t>(values.size()); }

  friend bool operator==(const Csr&, const Csr&) = default;
};

// The rows that one of several ranks keeps, as blocks() deals them. The others are left empty.
struct Share {
  int rank = 0;
  int ranks = 1;
  int neighbours = 0;  // it also keeps the rows of so many ranks on either side
};

// A matrix whose source decides whether it is real or complex.
using Matrix = std::variant<Csr<double>, Csr<std::complex<double>>>;

}  // namespace hetra::sparse
