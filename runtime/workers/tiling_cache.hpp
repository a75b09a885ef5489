// The tilings of recent chains, so that a time loop is planned once.
#pragma once

#include <list>
#include <span>
#include <vector>

#include "graph/task.hpp"
#include "tiling/shapes.hpp"

namespace hetra::detail {

class TilingCache {
 public:
  struct Answer {
    ChosenTiling chosen;
    bool is_replayed = false;
  };
  Answer tiling_for(std::span<Task* const> launches, const TileTarget& target);

 private:
  struct Entry {
    TileTarget target;
    std::vector<Index> key;  // of the launches that were examined
    ChosenTiling chosen;
  };

  std::list<Entry> entries_;  // the one used last is in front
};

}  // namespace hetra::detail
