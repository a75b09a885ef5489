#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace hetra::measure {

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// 1 if the devices together are as fast as the sum of their speeds alone.
inline double efficiency(double seconds_together, std::span<const double> seconds_alone) {
  double speed = 0;
  for (const double seconds : seconds_alone) speed += 1 / seconds;
  return 1 / (seconds_together * speed);
}

struct Turns {
  int count = 1;
  int runs = 1;     // that are kept, in each turn
  int untimed = 1;  // runs before those, which bring the rival's data back into the caches
  std::chrono::milliseconds pause{30};
};

// What each rival's runs returned. They take turns, so that a noisy machine disturbs all of them
// alike. A turn starts with a pause, in which the last rival's threads stop spinning.
template <class Result>
std::vector<std::vector<Result>> take_turns(const std::vector<std::function<Result()>>& rivals,
                                            Turns turns) {
  std::vector<std::vector<Result>> results(rivals.size());
  for (int turn = 0; turn < turns.count; ++turn) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      std::this_thread::sleep_for(turns.pause);
      for (int run = 0; run < turns.untimed; ++run) rivals[i]();
      for (int run = 0; run < turns.runs; ++run) results[i].push_back(rivals[i]());
    }
  }
  return results;
}

}  // namespace hetra::measure
