#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

#include "executor.hpp"
#include "graph/exclusion.hpp"
#include "graph/failures.hpp"
#include "graph/task.hpp"
#include "offload/coordinator.hpp"

namespace hetra::detail {

// Takes a task from having no predecessors left to releasing its successors.
class Dispatcher {
 public:
  Dispatcher(Executor& workers, DeviceTable& devices, Coordinator& coordinator, Tracer* tracer,
             bool checking, std::size_t window);

  // For Job::run.
  static Job* run_job(Job& job) noexcept;

  void ready(Task& task);
  // For a task that did not end on a worker. An error makes it fail.
  void end(Task& task, std::exception_ptr error = nullptr);
  void end_message(Task& task, std::shared_ptr<Cause> cause);

  // Cancels the tasks whose root comes before this one.
  void cancel_before(std::uint64_t root_sequence);
  bool is_cancelled(const Task& task) const {
    return task.root_sequence < cancelled_before_.load(std::memory_order_relaxed);
  }

  Poison& poison() { return poison_; }

 private:
  // What ending some tasks has led to. A list and not recursion, since a failure can make a
  // chain of any length skip.
  struct Wave {
    TaskList ended;
    Task* runnable = nullptr;  // kept for the calling worker
    bool keeps_one = false;
    int core = -1;
  };

  void admit(Task& task, Wave& wave);
  void start(Task& task, Wave& wave);
  void enqueue(Task& task, Wave& wave);
  void stage_on_host(Task& task);
  void offload(Task& task);
  void open_view(Task& task);
  void start_message(Task& task);
  bool needs_staging(const Task& task) const;
  bool claim(Task& task);
  void note_error(Task& task, std::exception_ptr error);

  Job* execute(Task& task);
  bool run_planned(Task& task);
  void body_ended(Task& task, Wave& wave);
  void drain(Wave& wave);
  void retire(Task& task, Wave& wave);
  void retire_scope(Task& task);
  void record_failure(Task& task);

  Executor& workers_;
  DeviceTable& devices_;
  Coordinator& coordinator_;
  Tracer* const tracer_;  // null unless --trace
  const bool checking_;
  const bool has_accelerators_;
  const std::int64_t notify_mask_;  // a full window is looked at again after this many tasks
  std::atomic<std::uint64_t> cancelled_before_{0};
  Poison poison_;
  alignas(64) Exclusion exclusion_;
};

}  // namespace hetra::detail
