// The threads that run CPU work, as the CPU back end sees them.
#pragma once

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
};

}  // namespace hetra::detail
