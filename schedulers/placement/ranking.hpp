#pragma once

#include <hetra/policy.hpp>

#include <cstdint>
#include <map>

namespace hetra::policies {

// All of a task, or of a launch that cannot be split.
constexpr Segment whole{0, 1};

// The most urgent first, and of those the oldest.
struct Rank {
  std::int64_t negated_priority = 0;
  std::uint64_t arrival = 0;

  friend auto operator<=>(const Rank&, const Rank&) = default;
};

using RankedWork = std::map<Rank, ReadyWork*>;

// Of the first `window` entries, which is at least one, the first that lacks the least data.
inline RankedWork::const_iterator nearest_to(int device, const RankedWork& queue, int window) {
  auto best = queue.begin();
  if (window == 1 || queue.size() == 1) return best;
  double least = best->second->seconds_to_stage(device, whole);
  for (auto next = std::next(best); next != queue.end() && least > 0 && --window > 0; ++next) {
    const double seconds = next->second->seconds_to_stage(device, whole);
    if (seconds >= least) continue;
    least = seconds;
    best = next;
  }
  return best;
}

}  // namespace hetra::policies
