#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "executor.hpp"
#include "support/spin_lock.hpp"
#include "workers/steal_deque.hpp"

namespace hetra::detail {

// The ready CPU jobs. Those of the default priority, which is nearly all, take no shared lock.
class JobQueues {
 public:
  using Wanted = Executor::Wanted;

  explicit JobQueues(int cores) : deques_(static_cast<std::size_t>(cores)) {}

  // `core` is the one that the calling thread holds, or -1.
  void push(Job& job, int core);
  Job* take(int core, Wanted wanted, Wanted in_front = {});

  bool empty() const;
  // Whether that core's next job, if any, is one that another thread has queued.
  bool runs_dry(int core) const {
    return deques_[static_cast<std::size_t>(core)].empty() && !has_urgent();
  }
  // Whether a job of the default priority has to give way.
  bool has_urgent() const { return urgent_.load(std::memory_order_relaxed) > 0; }

 private:
  Job* take_behind(Job& first, int core, Wanted wanted, Wanted in_front);
  Job* take_ordinary(int core);
  Job* take_ranked(Wanted wanted, bool urgent_only);

  std::vector<StealDeque> deques_;
  StealDeque inbox_;  // from threads that hold no core, first in, first out
  alignas(64) SpinLock inbox_lock_;

  alignas(64) std::atomic<int> urgent_{0};
  std::atomic<int> ranked_count_{0};
  std::mutex ranked_mutex_;
  std::multimap<int, Job*, std::greater<>> ranked_;
};

}  // namespace hetra::detail
