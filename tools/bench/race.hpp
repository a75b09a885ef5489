// Times rivals in one run, by the wall clock.
#pragma once

#include "measure/statistics.hpp"

namespace hetra::bench {

using measure::median;

inline double seconds(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median time of each.
inline std::vector<double> race(const std::vector<std::function<void()>>& rivals, int turns,
                                int runs_in_a_turn) {
  std::vector<std::function<double()>> timed;
  timed.reserve(rivals.size());
  for (const auto& rival : rivals) timed.emplace_back([&rival] { return seconds(rival); });
  std::vector<double> medians(rivals.size());
  std::ranges::transform(measure::take_turns(timed, {turns, runs_in_a_turn}), medians.begin(),
                         median);
  return medians;
}

}  // namespace hetra::bench
