#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace hetra::bench {

// The median wall time of `runs` calls, after as many that warm up and let a split settle.
double median_seconds(std::size_t runs, auto function) {
  std::vector<double> times(2 * runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    function();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin() + static_cast<std::ptrdiff_t>(runs), times.end());
  return times[runs + runs / 2];
}

}  // namespace hetra::bench
