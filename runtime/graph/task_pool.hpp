#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "graph/task.hpp"
#include "support/spin_lock.hpp"

namespace hetra::detail {

// Recycles tasks. Each core has a cache of its own, and whole batches move between the caches,
// since tasks are mostly made on one core and end on the others.
class TaskPool {
 public:
  // Futures can outlive the runtime, so the pool goes only when the last task is back.
  struct Abandon {
    void operator()(TaskPool* pool) const { pool->abandon(); }
  };
  using Pointer = std::unique_ptr<TaskPool, Abandon>;
  static Pointer make(int cores) { return Pointer(new TaskPool(cores)); }

  // `core` is the one that the calling thread holds, or -1.
  Task& allocate(TaskKind kind, int core);
  // Drops one reference, and recycles the task if that was the last.
  void release(Task& task, int core);

  // Null once the runtime is gone, which a future cannot ask the runtime.
  std::atomic<Core*> runtime{nullptr};
  std::atomic<int> host_views{0};  // that have been linked and have not ended

  // So that those of all ranks differ.
  void start_ids_at(TaskId first) { ids_taken_ = first; }

 private:
  static constexpr std::size_t batch_size = 64;
  static constexpr TaskId run_of_ids = 1024;
  using Batch = std::array<Task*, batch_size>;

  struct alignas(64) Cache {
    std::size_t count = 0;
    TaskId last_id = 0;  // it takes ids a run at a time
    std::array<Task*, 2 * batch_size> tasks{};
  };

  explicit TaskPool(int cores) : caches_(static_cast<std::size_t>(cores)) {}
  Task& take(Cache& cache, TaskKind kind);
  void put(Cache& cache, Task& task);
  void refill(Cache& cache);
  void abandon();

  std::vector<Cache> caches_;

  alignas(64) SpinLock outside_lock_;
  std::size_t outstanding_ = 0;  // not 0 once abandoned
  Cache outside_;                // for threads that hold no core

  alignas(64) SpinLock shared_lock_;
  std::atomic<TaskId> ids_taken_{0};
  std::vector<Batch> batches_;
  std::vector<std::unique_ptr<Task[]>> slabs_;
};

}  // namespace hetra::detail
