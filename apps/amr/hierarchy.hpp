#pragma once

#include <hetra/amr/snapshot.hpp>

#include "level.hpp"
#include "mesh/gridding.hpp"

namespace hetra::amr {

// The levels that exist, and how they come and go.
class Hierarchy {
 public:
  Hierarchy(Runtime& runtime, const Settings& settings, std::shared_ptr<const Physics> physics);

  // One of these comes first.
  void initialise();
  // `load` gives one of the snapshot's grids its values. It is called for those of this rank.
  void restart(const Snapshot& start,
               const std::function<void(std::size_t level, std::size_t grid)>& load);

  // Waits for the tags of `base` and the levels under it, and replaces those that are finer.
  void regrid(std::size_t base, double time) { refine(base, time, false); }
  // Between two steps of level 0: moves grids if the runtime now has better sites for them.
  void rebalance(double time);

  const Law& law() const { return *law_; }
  const Physics& physics() const { return *law_->physics; }
  std::vector<Level>& levels() { return levels_; }
  const Level* above(std::size_t level) const { return level == 0 ? nullptr : &levels_[level - 1]; }

 private:
  void refine(std::size_t base, double time, bool initialises);
  RankOfJob role() const { return {runtime_.rank(), runtime_.ranks()}; }
  Level make_level(std::size_t level, LevelGrids grids);
  void require_memory(std::size_t level, double cells, double grids);

  Runtime& runtime_;
  Settings settings_;
  Gridding gridding_;
  SharedLaw law_;
  std::vector<Level> levels_;
  bool have_bands_moved_ = false;   // under --as-rank
  double largest_level_bytes_ = 0;  // that there was memory for
};

}  // namespace hetra::amr
