// Finds new grids from the tags of all ranks.
#pragma once

#include <hetra/runtime.hpp>

#include "mesh/gridding.hpp"

namespace hetra::amr {

using Districts = std::vector<LevelGrids::District>;

// The clusters of each level under `base`, which keeps its own grids. `tags` has the blocks that
// this rank has tagged on `base` and each further level, in any order, and may repeat them or go
// past the domain. All ranks call it, and each clusters some of the districts.
std::vector<Districts> finer_clusters(Runtime& runtime, const Gridding& gridding, std::size_t base,
                                      const LevelGrids& base_grids,
                                      std::vector<std::vector<Point>> tags);

// For --as-rank, where nothing computes tags: each level is a band along x through the middle half
// of each cluster above it. `has_moved` shifts the bands by a block.
std::vector<Districts> imagined_clusters(const Gridding& gridding, std::size_t base,
                                         const LevelGrids& base_grids, std::size_t levels,
                                         bool has_moved);

}  // namespace hetra::amr
