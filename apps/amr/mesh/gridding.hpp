#pragma once

#include <vector>

#include "mesh/geometry.hpp"

namespace hetra::amr {

// Decides which grids the levels have. A block is the cells of a level that make a whole number
// of blocking factors of the next, and so the unit in which it is refined.
class Gridding {
 public:
  // Throws UsageError for settings that are inconsistent.
  Gridding(const Settings& settings, int ghost_cells);

  const Geometry& geometry(std::size_t level) const { return geometries_[level]; }
  const std::vector<Geometry>& geometries() const { return geometries_; }
  Point block(std::size_t level) const;
  Point tag_buffer(std::size_t level) const;

  std::vector<Cells> coarsest_grids() const;

  // The grids of the levels under `base`, which keeps its own. `tags` has the tagged blocks of
  // `base` and of each further level, in any order, and may repeat them or go past the domain.
  std::vector<std::vector<Cells>> finer_grids(std::size_t base, const BoxIndex& base_cells,
                                              std::vector<std::vector<Point>> tags) const;

  // The cells of the level above that the ghost cells of `grid` are interpolated from.
  Cells support(std::size_t level, const Cells& grid) const;

 private:
  Cells surroundings(std::size_t level, const Cells& blocks) const;

  Settings settings_;
  int ghost_cells_;
  std::vector<Geometry> geometries_;
};

}  // namespace hetra::amr
