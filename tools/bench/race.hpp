// Times rivals in one run. They take turns, so that a noisy machine disturbs all of them alike.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

namespace hetra::bench {

inline double seconds(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

// The median time of each. A turn starts with a pause, in which the last rival's threads stop
// spinning, and with a run that is not timed.
inline std::vector<double> race(const std::vector<std::function<void()>>& rivals, int turns,
                                int runs_in_a_turn) {
  std::vector<std::vector<double>> samples(rivals.size());
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      rivals[i]();
      for (int run = 0; run < runs_in_a_turn; ++run) samples[i].push_back(seconds(rivals[i]));
    }
  }
  std::vector<double> medians(rivals.size());
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

}  // namespace hetra::bench
