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

ColumnSpans::ColumnSpans(std::span<const std::int64_t> starts,
                         std::span<const std::int32_t> columns, std::int32_t cols)
    : block_rows_(std::ssize(starts) / most_blocks + 1) {
  if (starts.front() != 0 || starts.back() != std::ssize(columns) ||
      !std::ranges::is_sorted(starts)) {
    throw UsageError("the row starts of a CSR matrix must rise from 0 to its number of entries");
  }
  const Index rows = std::ssize(starts) - 1;
  for (Index row = 0; row < rows; row += block_rows_) {
    std::int32_t lowest = no_column;
    std::int32_t highest = -1;
    const std::int64_t end = starts[static_cast<std::size_t>(std::min(rows, row + block_rows_))];
    for (std::int64_t j = starts[static_cast<std::size_t>(row)]; j < end; ++j) {
      lowest = std::min(lowest, columns[static_cast<std::size_t>(j)]);
      highest = std::max(highest, columns[static_cast<std::size_t>(j)]);
    }
    if (lowest < 0 || highest >= cols) {
      throw UsageError(fmt::format("a CSR matrix of {} columns has an entry in column {}", cols,
                                   lowest < 0 ? lowest : highest));
    }
    lowest_.push_back(lowest);
    highest_.push_back(highest);
  }
}

Box<1> ColumnSpans::of(const Box<1>& rows) const {
  std::int32_t lowest = no_column;
  std::int32_t highest = -1;
  const auto end = static_cast<std::size_t>((rows.hi[0] + block_rows_ - 1) / block_rows_);
  for (auto block = static_cast<std::size_t>(rows.lo[0] / block_rows_); block < end; ++block) {
    lowest = std::min(lowest, lowest_[block]);
    highest = std::max(highest, highest_[block]);
  }
  return {lowest, Index{highest} + 1};
}

}  // namespace hetra::sparse
