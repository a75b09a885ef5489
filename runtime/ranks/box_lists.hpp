// Lists of boxes in which neighbours are joined.
#pragma once

#include <hetra/detail/box3.hpp>

#include <ranges>
#include <vector>

#include "support/rank.hpp"

namespace hetra::detail {

// A box of a buffer with its owner, or of a launch's range with where it runs.
struct RankBox {
  Box3 box;
  RankId rank = no_rank;
};
using RankBoxes = std::vector<RankBox>;

// Grows `box` by `other` if the two make a box.
inline bool absorb(Box3& box, const Box3& other) {
  for (int d = 0; d < 3; ++d) {
    Box3 moved = other;
    moved.lo[d] = box.lo[d];
    moved.hi[d] = box.hi[d];
    if (moved != box || (other.lo[d] != box.hi[d] && other.hi[d] != box.lo[d])) continue;
    box = hull(box, other);
    return true;
  }
  return false;
}

// A BoxMap cuts a box wherever its neighbours differ, and a message should not follow that. `Item`
// has a box and a rank.
template <class Item>
void add_or_merge(std::vector<Item>& items, const Item& item) {
  constexpr std::size_t recent = 8;
  for (Item& other : items | std::views::reverse | std::views::take(recent)) {
    if (other.rank == item.rank && absorb(other.box, item.box)) return;
  }
  items.push_back(item);
}

}  // namespace hetra::detail
