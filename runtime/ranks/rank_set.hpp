#pragma once

#include <algorithm>
#include <vector>
#include "support/rank.hpp"

namespace hetra::detail {

// The ranks that hold the current value of a box.
class RankSet {
 public:
  explicit RankSet(RankId first = no_rank) : first_(first) {}

  // The rank that the others got it from, or else every_rank; no_rank if it was never written.
  RankId first() const { return first_; }
  // What was never written is as good on one rank as on another.
  bool serves(int rank) const {
    return !first_.is_one() || rank == first_ || std::ranges::binary_search(others_, rank);
  }
  void add(int rank) { others_.insert(std::ranges::lower_bound(others_, rank), rank); }

  bool operator==(const RankSet&) const = default;

 private:
  RankId first_;
  std::vector<int> others_;
};

}  // namespace hetra::detail
