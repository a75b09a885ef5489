#pragma once

#include <chrono>

#include "support/spin_lock.hpp"

namespace hetra::detail {

// A worker that keeps up with a stream of tiny jobs takes them one at a time, and each then costs
// the submitter several cache lines. Looking less often lets batches build up.
class Pacer {
 public:
  void count_job() { ++jobs_; }

  // Called when the worker has run out of jobs of its own.
  void before_looking() {
    using namespace std::chrono_literals;
    Clock::time_point now = Clock::now();
    if (jobs_ > 0 && jobs_ < full_batch && now - since_ < jobs_ * 800ns) {
      for (const auto end = now + 10us; now < end; now = Clock::now()) relax();
    }
    restart(now);
  }
  void after_searching() { restart(Clock::now()); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr long full_batch = 16;

  void restart(Clock::time_point now) {
    since_ = now;
    jobs_ = 0;
  }

  Clock::time_point since_;
  long jobs_ = 0;
};

}  // namespace hetra::detail
