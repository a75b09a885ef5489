#include "workers/chain_history.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hetra::detail {

// Noise only ever adds time, so a longer one is believed a step at a time.
void ChainHistory::note_untiled(double seconds, Index items) {
  const double now = seconds / static_cast<double>(items);
  seconds_for_each_item = timings++ == 0 ? now : std::min(now, 1.1 * seconds_for_each_item);
  tiled_since_timing = 0;
}

// When a loop that has gained suddenly loses, the whole machine has most likely become slower.
bool ChainHistory::doubts_loss(double tiled, double untiled) {
  if (tiled < 0.8 * untiled) has_gained_clearly = true;
  return tiled >= untiled && std::exchange(has_gained_clearly, false);
}

ChainHistory& ChainHistories::of(const Task& launch) {
  const auto size = std::bit_width(static_cast<std::uint64_t>(items_of(&launch)));
  const std::scoped_lock lock(mutex_);
  return histories_[{workload_of(launch).call().portable, static_cast<int>(size)}];
}

std::vector<MajorLaunch> ChainHistories::major_among(std::span<Task* const> launches) {
  const Index largest = items_of(std::ranges::max(launches, {}, items_of));
  std::vector<MajorLaunch> major;
  for (Task* launch : launches) {
    if (items_of(launch) >= largest / 16) major.push_back({launch, &of(*launch)});
  }
  return major;
}

double untiled_seconds(std::span<const MajorLaunch> launches) {
  double seconds = 0;
  for (const MajorLaunch& launch : launches) seconds += launch.untiled_seconds();
  return seconds;
}

// Counted in launches, so that time in which the program does something else repays nothing.
void pause_tiling(std::span<const MajorLaunch> launches, double seconds) {
  const double each = seconds / std::max(untiled_seconds(launches), 1e-6);
  for (const MajorLaunch& launch : launches) launch.history->paused_launches += each;
}

}  // namespace hetra::detail
