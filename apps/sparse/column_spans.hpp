#pragma once

#include <hetra/box.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace hetra::sparse {

// Which columns a run of rows touches, and so which part of x a device needs. It is kept for
// blocks of rows, so an answer may include the columns of a few rows on either side.
class ColumnSpans {
 public:
  // Throws UsageError unless the arrays are a valid pattern with that many columns. of() will
  // be asked only about the rows in `own`.
  ColumnSpans(std::span<const std::int64_t> starts, std::span<const std::int32_t> columns,
              std::int32_t cols, const Box<1>& own);

  Box<1> of(const Box<1>& rows) const;

 private:
  Box<1> own_;
  Index block_rows_;
  std::vector<std::int32_t> lowest_;
  std::vector<std::int32_t> highest_;
};

}  // namespace hetra::sparse
