// The order in which the rows of two triangular factors can be solved side by side.
#pragma once

#include <vector>

#include "preconditioners/orderings.hpp"

namespace hetra::sparse {

// The rows of one launch.
struct Stage {
  Index begin = 0;
  Index end = 0;
  bool is_parallel = true;  // else they depend on each other, and one work item takes them in turn
};

// The factors' entries off the diagonal. Row i of L is row i of the pattern, and row i of U follows
// all of those.
struct FactorPattern {
  std::vector<std::int64_t> starts = {0};
  std::vector<std::int32_t> columns;

  Index rows() const { return (std::ssize(starts) - 1) / 2; }
  Pattern view() const { return {starts, columns}; }
};

struct Staging {
  Order order;
  std::vector<Stage> stages;  // in the new order, for L; U takes them backwards
};

// Sorts the rows by the longest chain that leads to them in L or the transpose of U.
Staging staging_of(const FactorPattern& factors);

// The same pattern with its rows and columns in that order, which must keep it triangular.
// `sources` gets the old place of each entry.
FactorPattern reordered(const FactorPattern& factors, const Order& order,
                        std::vector<std::int64_t>& sources);

// U's pattern, with its transpose for L.
FactorPattern mirrored_upper(const FactorPattern& factors);

}  // namespace hetra::sparse
