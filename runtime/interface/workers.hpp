// The threads that run CPU work, as the CPU back end sees them.
#pragma once

#include "function_ref.hpp"

namespace hetra::detail {

struct Job {
  // Returns a job that this one made ready, to run next while its data is in cache, or null.
  Job* (*run)(Job& job) noexcept = nullptr;
  int priority = 0;
  bool is_task = false;  // else a part of a kernel, which never waits, so any waiter may run it
};

class Workers {
 public:
  virtual ~Workers() = default;

  virtual int cores() const = 0;
  // The core that the calling thread holds, or -1.
  virtual int current_core() const = 0;
  virtual void push(Job& job) = 0;

  static constexpr int most_shares = 64;
  // Calls run(0) to run(shares - 1), on this thread and on workers that are idle right now. It
  // returns once all have, and then throws what one of them threw.
  virtual void share(int shares, FunctionRef<void(int)> run) {
    for (int share = 0; share < shares; ++share) run(share);
  }
};

}  // namespace hetra::detail
