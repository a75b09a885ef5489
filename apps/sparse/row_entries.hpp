#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/csr.hpp>

#include <ranges>

namespace hetra::sparse {

// Its places in `columns` and `values`.
template <class T>
auto entries_of_row(const Csr<T>& matrix, Index row) {
  return std::views::iota(matrix.start(row), matrix.start(row + 1));
}

// Rows are then appended to it, from `first_row` on.
template <class T>
Csr<T> holding_no_rows(Index rows, Index cols, Index first_row) {
  return {.rows = static_cast<std::int32_t>(rows),
          .cols = static_cast<std::int32_t>(cols),
          .first_row = static_cast<std::int32_t>(first_row)};
}

}  // namespace hetra::sparse
