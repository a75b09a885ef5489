// Where a level ends, and the cells of the level above take over.
#pragma once

#include "layout.hpp"

namespace hetra::amr {

// Coarse cells of one patch that touch a fine patch along `axis`.
struct Edge {
  const Patch* coarse = nullptr;
  const Patch* fine = nullptr;
  Cells cells;
  Point unwrapped;  // their first, seen from the fine patch
  int axis = 0;
  bool is_above = false;
};

// They are in the order of their sides. So a cell in a corner gets its corrections in the same
// order, and has the same bits, however the levels are cut into patches.
std::vector<Edge> edges_between(const Layout& coarse, const Layout& fine);

}  // namespace hetra::amr
