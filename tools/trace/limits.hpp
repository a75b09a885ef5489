// What a trace may hold. Together these keep the sum of all lanes' times within 64 bits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "trace/trace.hpp"

namespace hetra::trace {

inline constexpr Time latest_time = 1'000'000'000'000'000;  // 11 days
inline constexpr std::uint64_t most_devices = 64;
inline constexpr std::uint64_t most_device_lanes = 8192;
inline constexpr std::uint64_t most_items = 1'000'000'000;  // events and dependencies
inline constexpr std::uint64_t greatest_whole = (std::uint64_t{1} << 53) - 1;  // exact in a double
inline constexpr double greatest_figure = 1e100;

// For a sum of times that may overlap, such as those of copies or phases, which nothing bounds.
constexpr Time capped_sum(Time total, Time time) {
  return total + std::min(time, std::numeric_limits<Time>::max() - total);
}

}  // namespace hetra::trace
