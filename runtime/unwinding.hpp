// An exception may free wrapped memory while tasks still use it, and they would then crash the
// program before its handler is reached. So the tasks end first: before any exception leaves a
// call into Hetra, and when any exception destroys a handle to that memory.
#pragma once

#include <hetra/error.hpp>

#include <memory>
#include <utility>

#include "support/running.hpp"

namespace hetra::detail {

class BufferRegistry;

// Marks a call into the runtime. The thread may hold locks there, and so must not wait.
class RuntimeCall {
 public:
  RuntimeCall() : body_(Running::innermost()), outer_(std::exchange(innermost_, this)) {}
  RuntimeCall(const RuntimeCall&) = delete;
  RuntimeCall& operator=(const RuntimeCall&) = delete;
  ~RuntimeCall() { innermost_ = outer_; }

  // False again in the body of a task that such a call runs.
  static bool is_under_way() {
    return innermost_ != nullptr && innermost_->body_ == Running::innermost();
  }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local const RuntimeCall* innermost_ =
      nullptr;
  const Running* body_;
  const RuntimeCall* outer_;
};

// The calling thread has wrapped memory for this runtime.
void note_wrapping(const std::shared_ptr<BufferRegistry>& registry);

// Waits for the tasks that use what this thread or task has wrapped, and hands that back. Their
// failures stay for the next wait().
void settle_wrapped_memory() noexcept;

// For each way into the runtime that can throw or run tasks.
template <class Function>
decltype(auto) runtime_call(const Function& function) {
  try {
    const RuntimeCall inside;
    return function();
  } catch (...) {
    settle_wrapped_memory();
    throw;
  }
}

}  // namespace hetra::detail
