#pragma once

#include "passes/passes.hpp"

namespace hetra::codegen {

// The box of an input that a group's loads cover.
struct Tile {
  // What an index follows, besides a launch's index from 0 up.
  static constexpr int counter = -1;
  static constexpr int nothing = -2;

  int parameter = 0;
  std::optional<Id> loop;
  std::vector<int> symbols;  // for each dimension of the view
  std::vector<Index> lo;     // the least that is added to the symbol
  std::vector<Index> hi;     // and the most
  std::vector<Id> loads;
};

// Those that repay staging. Only loads that every iteration makes are counted, so that all of a
// tile is in the device's memory.
std::vector<Tile> tiles_of(const ir::Kernel& kernel);

}  // namespace hetra::codegen
