#include "column_spans.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace hetra::sparse {
namespace {

constexpr Index most_blocks = 1024;
constexpr std::int32_t no_column = std::numeric_limits<std::int32_t>::max();

}  // namespace

ColumnSpans::ColumnSpans(const CsrPattern& pattern, const Box<1>& own)
    : own_(own), block_rows_((own.size() + 1) / most_blocks + 1) {
  if (pattern.starts.front() != 0 || pattern.starts.back() != std::ssize(pattern.columns) ||
      !std::ranges::is_sorted(pattern.starts)) {
    throw UsageError("the row starts of a CSR matrix must rise from 0 to its number of entries");
  }
  const std::int32_t cols = pattern.cols;
  const auto span_of = [&](Index first_row, Index end_row) {
    std::int32_t lowest = no_column;
    std::int32_t highest = -1;
    for (const std::int32_t column : pattern.columns_in({first_row, end_row})) {
      lowest = std::min(lowest, column);
      highest = std::max(highest, column);
    }
    if (lowest < 0 || highest >= cols) {
      throw UsageError(fmt::format("a CSR matrix of {} columns has an entry in column {}", cols,
                                   lowest < 0 ? lowest : highest));
    }
    return std::pair(lowest, highest);
  };
  span_of(0, own.lo[0]);
  for (Index row = own.lo[0]; row < own.hi[0]; row += block_rows_) {
    const auto [lowest, highest] = span_of(row, std::min(own.hi[0], row + block_rows_));
    lowest_.push_back(lowest);
    highest_.push_back(highest);
  }
  span_of(own.hi[0], pattern.held_rows().hi[0]);
}

Box<1> ColumnSpans::of(const Box<1>& rows) const {
  std::int32_t lowest = no_column;
  std::int32_t highest = -1;
  const auto within = [&](Index row) {
    return std::clamp(row, own_.lo[0], own_.hi[0]) - own_.lo[0];
  };
  const auto end = static_cast<std::size_t>((within(rows.hi[0]) + block_rows_ - 1) / block_rows_);
  for (auto block = static_cast<std::size_t>(within(rows.lo[0]) / block_rows_); block < end;
       ++block) {
    lowest = std::min(lowest, lowest_[block]);
    highest = std::max(highest, highest_[block]);
  }
  return {lowest, Index{highest} + 1};
}

}  // namespace hetra::sparse
