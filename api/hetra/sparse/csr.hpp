// Sparse matrices in host memory.
#pragma once

#include <algorithm>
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
// including starts[r + 1]. Hetra lists them by increasing column. It takes them in any order, but
// may then be slower.
//
// One of several ranks needs only a run of the rows. `starts` then has an element for each of those
// and one more, and begins with that of `first_row`. `rows`, `cols` and `columns` still count in
// the whole matrix.
template <class T>
struct Csr {
  std::int32_t rows = 0;
  std::int32_t cols = 0;
  std::vector<std::int64_t> starts = {0};
  std::vector<std::int32_t> columns;
  std::vector<T> values;
  std::int32_t first_row = 0;

  std::int64_t entries() const { return static_cast<std::int64_t>(values.size()); }
  // The row after the last that it holds.
  std::int64_t end_row() const { return first_row + static_cast<std::int64_t>(starts.size()) - 1; }
  // Where the entries of any row of the whole matrix begin. A row that it does not hold has none.
  std::int64_t start(std::int64_t row) const {
    return starts[static_cast<std::size_t>(std::clamp<std::int64_t>(row, first_row, end_row()) -
                                           first_row)];
  }

  friend bool operator==(const Csr&, const Csr&) = default;
};

// The rows that one of several ranks keeps, as blocks() deals them. The others are left empty.
struct Share {
  int rank = 0;
  int ranks = 1;
};

// A matrix whose source decides whether it is real or complex.
using Matrix = std::variant<Csr<double>, Csr<std::complex<double>>>;

}  // namespace hetra::sparse
