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

  // A rank that has computed the box a second time may have rounded differently. So its copy is
  // good only for its own portions of launches, and is never sent on.
  bool has_repeated(int rank) const { return std::ranges::count(repeaters_, rank) > 0; }
  void add_repeater(int rank) { repeaters_.push_back(rank); }

  bool operator==(const RankSet&) const = default;

 private:
  RankId first_;
  std::vector<int> others_;
  std::vector<int> repeaters_;
};

}  // namespace hetra::detail
