#pragma once
#include "executor.hpp"
#include "graph/task.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// Records, for as long as it lives, that a task waits, or the program if `waiter` is null.
class TracedWait {
 public:
  TracedWait(Tracer* tracer, const Executor& executor, const Task* waiter, WaitKind kind,
             TaskId awaited = 0)
      : tracer_(tracer), executor_(executor), waiter_(waiter != nullptr ? waiter->id() : 0) {
    if (tracer_ != nullptr) tracer_->wait_begins(waiter_, kind, awaited);
  }
  TracedWait(const TracedWait&) = delete;
  TracedWait& operator=(const TracedWait&) = delete;
  ~TracedWait() {
    if (tracer_ == nullptr) return;
    tracer_->wait_ends(waiter_);
    // The body may go on with another core than it had.
    if (waiter_ != 0) tracer_->start(waiter_, executor_.current_core());
  }

 private:
  Tracer* tracer_;
  const Executor& executor_;
  TaskId waiter_;
};

}  // namespace hetra::detail
