#include "graph/task_pool.hpp"

#include <algorithm>
#include <mutex>

#include "support/prefetch.hpp"

namespace hetra::detail {

Task& TaskPool::allocate(TaskKind kind, int core) {
  if (core >= 0) return take(caches_[static_cast<std::size_t>(core)], kind);
  const std::scoped_lock lock(outside_lock_);
  return take(outside_, kind);
}

void TaskPool::release(Task& task, int core) {
  if (task.references.load(std::memory_order_acquire) != 1 &&
      task.references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (task.uses_extras) {
    std::destroy_at(&task.cold_extras);
    std::construct_at(&task.cold_extras);
    task.uses_extras = false;
  }
  if (core >= 0) return put(caches_[static_cast<std::size_t>(core)], task);

  std::unique_lock lock(outside_lock_);
  put(outside_, task);
  if (outstanding_ > 0 && --outstanding_ == 0) {
    lock.unlock();
    delete this;
  }
}

Task& TaskPool::take(Cache& cache, TaskKind kind) {
  if (cache.count == 0) refill(cache);
  Task& task = *cache.tasks[--cache.count];
  // The lines that a worker last touched.
  if (cache.count >= 4) prefetch_for_writing(cache.tasks[cache.count - 4], 5);
  if (cache.last_id % run_of_ids == 0) cache.last_id = ids_taken_.fetch_add(run_of_ids);
  task.renew(kind, ++cache.last_id);
  return task;
}

void TaskPool::put(Cache& cache, Task& task) {
  cache.tasks[cache.count++] = &task;
  if (cache.count < cache.tasks.size()) return;
  cache.count = batch_size;
  const std::scoped_lock lock(shared_lock_);
  std::copy_n(cache.tasks.begin() + batch_size, batch_size, batches_.emplace_back().begin());
}

void TaskPool::refill(Cache& cache) {
  std::unique_lock lock(shared_lock_);
  if (!batches_.empty()) {
    std::ranges::copy(batches_.back(), cache.tasks.begin());
    batches_.pop_back();
  } else {
    lock.unlock();
    auto slab = std::make_unique_for_overwrite<Task[]>(batch_size);
    for (std::size_t i = 0; i < batch_size; ++i) {
      slab[i].pool = this;
      cache.tasks[batch_size - 1 - i] = &slab[i];
    }
    lock.lock();
    slabs_.push_back(std::move(slab));
  }
  cache.count = batch_size;
}

void TaskPool::abandon() {
  std::unique_lock lock(outside_lock_);
  outstanding_ = (slabs_.size() - batches_.size()) * batch_size - outside_.count;
  for (const Cache& cache : caches_) outstanding_ -= cache.count;
  if (outstanding_ > 0) return;
  lock.unlock();
  delete this;
}

}  // namespace hetra::detail
