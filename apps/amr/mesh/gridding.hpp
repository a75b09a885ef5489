#pragma once

#include <vector>

#include "mesh/geometry.hpp"
#include "mesh/level_grids.hpp"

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
  Cutting cutting(std::size_t level) const;

  std::vector<LevelGrids::District> coarsest_districts() const;
  // How many blocks of a level are clustered together, along each axis. It does not depend on the
  // ranks, and so neither do the grids.
  Point district(std::size_t level) const;

  // Boxes of the next level's cells around these blocks of `level`, which are distinct. Those that
  // `base` could not hold are left out, since that level keeps its grids.
  std::vector<Cells> clusters(std::size_t level, std::vector<Point> tags, std::size_t base,
                              const LevelGrids& base_grids) const;
  // The blocks of level - 2 that must be refined if `level` is to have this cluster.
  Cells blocks_needed_by(std::size_t level, const Cells& cluster) const;
  // The cells that a level must have for those blocks to be refined.
  Cells surroundings(std::size_t level, const Cells& blocks) const;

  // The cells of the level above that the ghost cells of `grid` are interpolated from.
  Cells support(std::size_t level, const Cells& grid) const;

 private:
  Cells blocks_above(std::size_t level, const Cells& blocks) const;

  Settings settings_;
  int ghost_cells_;
  std::vector<Geometry> geometries_;
};

}  // namespace hetra::amr
