// Learns for one time loop whether tiling pays, and with which cache and depth.
#pragma once

#include <optional>
#include <vector>

#include "tiling/shapes.hpp"

namespace hetra::detail {

// 0 if the system does not say.
double last_cache_bytes(int cores);
// Those that are worth trying on this machine, the likeliest first.
std::vector<TileTarget> tile_targets(int cores);

class TileAdvisor {
 public:
  explicit TileAdvisor(std::size_t targets) : ratios_(targets) {}

  // The target for the next chain.
  std::size_t choose() const;
  // `untiled` is what the same launches take one after another, in seconds.
  void record(std::size_t target, double tiled, double untiled);
  // The chain has no tiling for this target.
  void pass_over(std::size_t target);

  // For how long the loop should run untiled, to repay what tiling has lost. It forgets that.
  double take_pause();

 private:
  std::size_t best() const;

  std::vector<std::optional<double>> ratios_;  // the tiled time over the untiled
  std::size_t next_trial_ = 0;
  double seconds_since_trial_ = 0;
  double seconds_before_trial_ = 0;
  double pause_ = 0;
};

}  // namespace hetra::detail
