// What has been learned about the large launches on the CPU: how long they take untiled, and
// whether tiling them pays.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "tiling/advisor.hpp"
#include "workers/chain_finder.hpp"

namespace hetra::detail {

// Of the launches of one kernel whose sizes are within a factor of two. Only the thread whose turn
// it is to run a chain uses it, but for `paused_launches`.
struct ChainHistory {
  void note_untiled(double seconds, Index items);
  // Takes the seconds of a chain. Returns whether its launches should be timed afresh before it
  // counts as a loss.
  bool doubts_loss(double tiled, double untiled);

  double seconds_for_each_item = 0;  // untiled, on all cores
  bool has_been_in_a_chain = false;
  int timings = 0;
  double tiled_since_timing = 0;           // seconds
  std::atomic<double> paused_launches{0};  // that are still to run untiled
  std::optional<TileAdvisor> advisor;      // one history of a loop keeps that of the whole loop
  int replans_in_a_row = 0;
  bool has_gained_clearly = false;  // since the last doubt
};

// A launch that takes a good part of its chain's time, as opposed to a wall or a source.
struct MajorLaunch {
  double untiled_seconds() const {
    return history->seconds_for_each_item * static_cast<double>(items_of(task));
  }

  Task* task = nullptr;
  ChainHistory* history = nullptr;
};

class ChainHistories {
 public:
  // Any thread may call it, and the result stays where it is.
  ChainHistory& of(const Task& launch);
  std::vector<MajorLaunch> major_among(std::span<Task* const> launches);

 private:
  std::mutex mutex_;
  std::map<std::pair<const void*, int>, ChainHistory> histories_;
};

double untiled_seconds(std::span<const MajorLaunch> launches);
// Has them run untiled for about this long.
void pause_tiling(std::span<const MajorLaunch> launches, double seconds);

}  // namespace hetra::detail
