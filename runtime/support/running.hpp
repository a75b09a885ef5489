#pragma once

#include <hetra/detail/submission.hpp>

#include <utility>

namespace hetra::detail {

// Marks, for as long as it lives, whose body the calling thread is in.
class Running {
 public:
  // `task` is null for a kernel or a variant, which can neither submit nor wait.
  Running(const Core* core, Task* task)
      : core_(core), task_(task), outer_(std::exchange(innermost_, this)) {}
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { innermost_ = outer_; }

  // Null outside the bodies of that runtime.
  static const Running* in(const Core* core) {
    const Running* running = innermost_;
    return running != nullptr && running->core_ == core ? running : nullptr;
  }
  // The same, where a body of another runtime may have been called from there.
  static bool is_anywhere_in(const Core* core) {
    const Running* running = innermost_;
    while (running != nullptr && running->core_ != core) running = running->outer_;
    return running != nullptr;
  }

  static const Running* innermost() { return innermost_; }

  Task* task() const { return task_; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local const Running* innermost_ = nullptr;

  const Core* core_;
  Task* task_;
  const Running* outer_;
};

}  // namespace hetra::detail
