#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

#include "coordinator/coordinator.hpp"
#include "executor.hpp"
#include "graph/exclusion.hpp"
#include "graph/failures.hpp"
#include "graph/task.hpp"
#include "workers/chains.hpp"

namespace hetra::detail {

// Takes a task from having no predecessors left to releasing its successors.
class Dispatcher {
 public:
  // `core` only tells this runtime from others.
  Dispatcher(const Core* core, TaskPool& tasks, Executor& workers, DeviceTable& devices,
             Coordinator& coordinator, Tracer* tracer, const Config& config);

  const Core* core() const { return core_; }
  // Before the first task. It sees each new failure that is not a cancellation.
  void watch_failures(std::function<void(Cause&, const Task&)> watcher) {
    on_failure_ = std::move(watcher);
  }

  // For Job::run.
  static Job* run_job(Job& job) noexcept;

  // For a task that is ready as it is submitted. A brief launch has ended when this returns.
  void ready(Task& task);
  // Unless it is a cancellation, the runtime's next wait() reports the error.
  void fail(Task& task, std::exception_ptr error, bool is_cancellation = false);
  // For a task that did not end on a worker. An error makes it fail.
  void end(Task& task, std::exception_ptr error = nullptr);
  // Makes the host's memory ready for it. If that fails, so does the task, once it has ended.
  void stage_message(Task& task, std::function<void()> staged);
  void fail_message(Task& task, std::exception_ptr error);
  void end_message(Task& task, std::shared_ptr<Cause> cause);

  // For launches that Chains has taken: starts one after all, or ends the first ones of a chain
  // that has run. Its others then end as they become ready.
  void start_alone(Task& launch);
  void end_chain(std::span<Task* const> roots);
  // Runs all of a launch in its pieces, and traces, times and counts it.
  void share_among_workers(const Workload& workload, Launch launch, Done done);

  // Cancels the tasks whose root comes before this one.
  void cancel_before(std::uint64_t root_sequence);
  bool is_cancelled(const Task& task) const {
    return task.root_sequence < cancelled_before_.load(std::memory_order_relaxed);
  }

  double now() const { return workers_.now(); }
  Tracer* tracer() const { return tracer_; }
  Coordinator& coordinator() { return coordinator_; }
  Chains& chains() { return chains_; }
  Poison& poison() { return poison_; }

 private:
  // What ending some tasks has led to. A list and not recursion, since a failure can make a
  // chain of any length skip.
  struct Wave {
    TaskList ended;
    Task* runnable = nullptr;  // kept for the calling worker
    // It has run within the call that submitted it, so the program has changed no global since.
    const Task* just_submitted = nullptr;
    bool keeps_one = false;
    bool keeps_brief = false;
    bool follows_chain = false;
    int core = -1;
  };

  void admit(Task& task, Wave& wave);
  void start(Task& task, Wave& wave);
  void route(Task& task, Wave& wave);
  void finish_chained(Task& launch, Wave& wave);
  void enqueue(Task& task, Wave& wave);
  void stage_on_host(Task& task);
  void offload(Task& task, bool comes_early);
  void postpone(Task& task, Wave& wave);
  void release_followers(Task& task);
  void count_retired_leader(Task& follower, Wave& wave);
  void open_view(Task& task);
  int brief_threads(const Task& task) const;
  bool needs_staging(const Task& task) const;
  bool claim(Task& task);
  void note_error(Task& task, std::exception_ptr error);

  Job* execute(Task& task, bool is_just_submitted);
  bool run_planned(Task& task);
  void body_ended(Task& task, Wave& wave);
  void conclude(Task& task, Wave& wave);
  void drain(Wave& wave);
  void retire(Task& task, Wave& wave);
  void retire_scope(Task& task);
  void record_failure(Task& task);

  const Core* const core_;
  TaskPool& tasks_;  // Task::pool lies in a cache line that workers otherwise leave alone
  Executor& workers_;
  DeviceTable& devices_;
  Coordinator& coordinator_;
  Tracer* const tracer_;  // null unless --trace
  const bool checking_;
  // A trace would lack a core to show them on, and the other modes decide the order themselves.
  const bool runs_briefly_;
  const bool has_accelerators_;
  const std::int64_t notify_mask_;  // a full window is looked at again after this many tasks
  std::atomic<std::uint64_t> cancelled_before_{0};
  std::function<void(Cause&, const Task&)> on_failure_;
  Poison poison_;
  Chains chains_;
  alignas(64) Exclusion exclusion_;
};

}  // namespace hetra::detail
