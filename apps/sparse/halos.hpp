#pragma once

#include <hetra/runtime.hpp>

#include <vector>

#include "column_spans.hpp"

namespace hetra::sparse {

// Which parts of x a run of rows reads. Ranks have to agree on that for each other's rows, so they
// tell each other once.
class Halos {
 public:
  // All ranks call it, and all throw UsageError unless each one's arrays are a valid pattern.
  Halos(Runtime& runtime, const CsrPattern& pattern, Ownership<1> division);

  std::vector<Box<1>> of(const Box<1>& rows) const;

 private:
  Box<1> hull_of_ranks(std::size_t begin, std::size_t end) const;

  ColumnSpans spans_;
  int rank_;
  Ownership<1> division_;  // each rank's rows; empty with one rank
  std::vector<std::vector<Box<1>>> by_rank_;
  // Each rank's hull, in the second half. Place n before that has the hull of places 2n and 2n + 1.
  std::vector<Box<1>> hull_tree_;
};

}  // namespace hetra::sparse
