#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace hetra::detail {

struct Task;

// Keeps a task's outcome readable, even after its runtime is gone.
class TaskHandle {
 public:
  TaskHandle() = default;
  explicit TaskHandle(Task* task) : task_(task) {}
  TaskHandle(TaskHandle&& other) noexcept : task_(std::exchange(other.task_, nullptr)) {}
  TaskHandle& operator=(TaskHandle&& other) noexcept {
    std::swap(task_, other.task_);
    return *this;
  }
  ~TaskHandle() {
    if (task_ != nullptr) drop();
  }

  bool ready() const;
  // With ranks, `result` is filled from the one that ran the task.
  void wait(std::span<std::byte> result) const;
  bool ran_on_one_rank() const;
  bool cancel();

  // Ends a host view's task. Does nothing if the handle is empty or the view is closed.
  void close_view() noexcept;

 private:
  Task& task() const;
  void drop() noexcept;

  Task* task_ = nullptr;
};

}  // namespace hetra::detail
