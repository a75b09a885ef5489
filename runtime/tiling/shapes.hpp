// Chooses how much of a chain to tile, and in what shape, so that a tile fits in a cache.
#pragma once

#include <memory>

#include "tiling/tiling.hpp"

namespace hetra::detail {

struct TileTarget {
  double cache_bytes = 0;  // for each core
  // How often the chain may go over its data while that is in the cache. A cache that allows
  // fewer than the least is not worth aiming for.
  double least_sweeps = 0;
  double most_sweeps = 0;
  int cores = 1;

  bool operator==(const TileTarget&) const = default;
};

// Why the tiled part of a chain is no longer.
enum class TileLimit : std::uint8_t {
  none,
  depth,  // more would gain little, or not fit in the cache
  reach,  // the next launch needs data from far away
};

struct ChosenTiling {
  std::shared_ptr<const Tiling> tiling;  // null if the launches share too little data
  TileLimit limit = TileLimit::none;
  std::size_t examined = 0;  // launches; with a limit, it suits any chain that begins with those
};

ChosenTiling choose_tiling(const Chain& chain, const TileTarget& target);

}  // namespace hetra::detail
