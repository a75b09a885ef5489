#pragma once

#include <hetra/runtime.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include "over_ranks.hpp"

namespace hetra::sparse {

// The rows of a matrix or vector, and the run of them that each rank has.
struct Division {
  // As blocks() deals them.
  static Division even(Runtime& runtime, Index size);
  // Each rank says how many it has.
  static Division by_counts(Runtime& runtime, Index own_count);
  // For vectors that are wherever the program has put them.
  static Division unknown(Runtime& runtime, Index size) { return {runtime, size, {0, size}}; }

  int owner_of(Index row) const { return apps::owner_of(portions, row); }
  bool owns(Index row) const { return row >= own.lo[0] && row < own.hi[0]; }

  // The ranks' lists, one after another.
  template <class Item>
  std::vector<Item> joined(std::vector<Item> own_items) const {
    if (portions.empty()) return own_items;
    std::vector<Item> all;
    for (const std::vector<Item>& part : runtime.all_gather(own_items))
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }
  // The first rank's that is not empty, so that all can fail alike.
  std::string first_of(std::string complaint) const;

  Runtime& runtime;
  Index size;
  Box<1> own;
  Ownership<1> portions;  // empty with one rank
  Distribution<1> distribution{portions};
};

}  // namespace hetra::sparse
