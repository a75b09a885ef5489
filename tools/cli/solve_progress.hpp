#pragma once

#include <hetra/box.hpp>

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace hetra::cli {

// Says every two seconds, on the standard error, how far a solve has come. It has a thread of its
// own, since a set-up gives no sign until it has ended.
class SolveProgress {
 public:
  explicit SolveProgress(bool speaks) {
    if (speaks) thread_ = std::jthread([this](const std::stop_token& stop) { report(stop); });
  }

  void note(Index iteration, double residual) {
    const std::scoped_lock lock(mutex_);
    iteration_ = iteration;
    residual_ = residual;
  }
  void stop() { thread_ = {}; }

 private:
  void report(const std::stop_token& stop) {
    constexpr int period = 2;
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    for (int seconds = period;; seconds += period) {
      iteration_ = 0;
      never.wait_for(lock, stop, std::chrono::seconds(period), [] { return false; });
      if (stop.stop_requested()) return;
      fmt::print(stderr, "{} s  {}\n", seconds,
                 iteration_ == 0
                     ? "setting up"
                     : fmt::format("iteration {}  residual {:.3g}", iteration_, residual_));
    }
  }

  std::mutex mutex_;
  Index iteration_ = 0;  // the latest since the last report
  double residual_ = 0;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace hetra::cli
