#pragma once

#include <hetra/box.hpp>

#include <cstdint>
#include <vector>

#include "pattern.hpp"

namespace hetra::sparse {

// Which columns a run of rows touches, and so which part of x a device needs. It is kept for
// blocks of rows, so an answer may include the columns of a few rows on either side.
class ColumnSpans {
 public:
  // Throws UsageError unless the arrays are a valid pattern. of() will
  // be asked only about the rows in `own`.
  ColumnSpans(const CsrPattern& pattern, const Box<1>& own);

  Box<1> of(const Box<1>& rows) const;

 private:
  Box<1> own_;
  Index block_rows_;
  std::vector<std::int32_t> lowest_;
  std::vector<std::int32_t> highest_;
};

}  // namespace hetra::sparse
