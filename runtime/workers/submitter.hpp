#pragma once

#include <hetra/config.hpp>

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "graph/epoch.hpp"
#include "graph/task_pool.hpp"
#include "memory/buffer_registry.hpp"
#include "support/spin_lock.hpp"
#include "workers/dispatcher.hpp"
#include "workers/open_views.hpp"

namespace hetra::detail {

// Puts tasks into the graph, in the order in which they come.
class Submitter {
 public:
  Submitter(TaskPool& tasks, Executor& executor, Dispatcher& dispatcher, const OpenViews& views,
            BufferRegistry& registry, const Config& config, CpuOrder cpu_order);

  // A task with room for its accesses and closure, and a copy of its name.
  Task& draft(TaskKind kind, const Label& label, std::size_t access_count,
              std::size_t closure_size);
  // Throws UsageError.
  void validate(const Label& label, std::span<const AccessRecord> accesses, Task* parent) const;
  // Returns the task's future. One without a parent may be made to come `after` another.
  TaskHandle submit(Task& task, const TaskRef* after = nullptr);
  void abandon(Task& task);
  // From now on draft() does not wait for room, and whoever submits calls make_room(). Ranks do so
  // between their steps, once the other ranks can have heard of them.
  void leave_room_to_caller() { waits_in_draft_ = false; }
  void make_room() {
    if (window_is_full_.load(std::memory_order_relaxed)) wait_for_room();
  }

  // The running task of the calling thread, or null. Throws UsageError inside a kernel.
  Task* current_parent(std::string_view action) const;

  // Starts a new epoch, and returns the unfinished ones before it, oldest first.
  std::vector<std::shared_ptr<Epoch>> close_epoch();
  // Leaves an error for the next wait() of `parent`, or of the program.
  void fail_later(Task* parent, std::exception_ptr error);
  // Those that no wait has come for.
  std::vector<std::shared_ptr<Failure>> failures_so_far();
  void forget_epochs(std::uint64_t last);
  void cancel_all();

 private:
  bool link_at_root(Task& task, int core, const TaskRef* after);
  bool link_as_child(Task& task, int core);
  void wait_for_room();
  void run_excess_children(Task& parent);

  TaskPool& tasks_;
  Executor& executor_;
  Dispatcher& dispatcher_;
  const OpenViews& views_;
  const BufferRegistry& registry_;
  const std::int64_t window_;
  const std::uint64_t shuffle_seed_;
  const CpuOrder cpu_order_;

  alignas(64) SpinLock lock_;  // orders the tasks without a parent
  std::uint64_t sequence_ = 0;
  std::shared_ptr<Epoch> open_;
  std::atomic<bool> window_is_full_{false};  // of tasks, or of the buffers that only they keep
  std::atomic<bool> waits_in_draft_{true};
  std::deque<std::shared_ptr<Epoch>> closed_;
};

}  // namespace hetra::detail
