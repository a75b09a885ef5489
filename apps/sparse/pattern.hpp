#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/csr.hpp>

#include <algorithm>
#include <span>

namespace hetra::sparse {

// A view of where a Csr has its entries, for code that does not depend on their type.
struct CsrPattern {
  template <class T>
  static CsrPattern of(const Csr<T>& csr) {
    return {csr.starts, csr.columns, csr.cols, csr.first_row};
  }

  Box<1> held_rows() const { return {first_row, first_row + std::ssize(starts) - 1}; }
  Index start(Index row) const {
    return starts[std::clamp<Index>(row - first_row, 0, std::ssize(starts) - 1)];
  }
  std::span<const std::int32_t> columns_in(const Box<1>& rows) const {
    return columns.first(start(rows.hi[0])).subspan(start(rows.lo[0]));
  }

  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> columns;
  std::int32_t cols = 0;
  Index first_row = 0;
};

}  // namespace hetra::sparse
