// Orders of a square matrix's rows and columns. An order lists the old index for each new one.
#pragma once

#include <hetra/box.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace hetra::sparse {

using Order = std::vector<std::int32_t>;

struct Pattern {
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> columns;

  Index rows() const { return std::ssize(starts) - 1; }
  std::span<const std::int32_t> row(Index at) const {
    return columns.subspan(starts[at], starts[at + 1] - starts[at]);
  }
};

Order unchanged_order(Index size);
// The new index for each old one.
Order inverse_of(const Order& order);

struct Matching {
  Order columns;  // a different one for each row
  // Rows that share too few columns make the matrix singular. This is one of them.
  std::optional<Index> unmatched_row;
};

// The entries with the largest product that can be put on the diagonal (Duff and Koster, 2001).
// `sizes` has the size of each entry, at most 1.
Matching heaviest_matching(const Pattern& pattern, std::span<const double> sizes);

// An order for elimination that makes few new entries, for the pattern plus its transpose, once
// each column has been moved to `place_of` it.
Order minimum_degree(const Pattern& pattern, const Order& place_of);

}  // namespace hetra::sparse
