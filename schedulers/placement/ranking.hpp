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

}  // namespace hetra::policies
