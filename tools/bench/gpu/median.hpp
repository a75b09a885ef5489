#pragma once

#include "../race.hpp"

namespace hetra::bench {

// The median wall time of `runs` calls, after as many that warm up and let a split settle.
inline double median_seconds(std::size_t runs, const std::function<void()>& run) {
  for (std::size_t i = 0; i < runs; ++i) run();
  std::vector<double> times(runs);
  std::ranges::generate(times, [&] { return seconds(run); });
  return median(times);
}

}  // namespace hetra::bench
