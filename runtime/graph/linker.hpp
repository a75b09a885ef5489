#pragma once

#include "graph/task.hpp"
#include "graph/task_pool.hpp"

namespace hetra::detail {

// Collects the edges into one task.
class Linker {
 public:
  // `core` is the one that the calling thread holds, or -1.
  Linker(Task& task, int core) : task_(&task), core_(core) {}

  // False if `predecessor` has already finished.
  bool depend_on(TaskRef predecessor) {
    const Task::Edge edge = Task::add_edge(predecessor, *task_);
    edges_ += edge == Task::Edge::added ? 1 : 0;
    return edge != Task::Edge::needless;
  }

  // Ends the linking. True if the task is ready; if not, its last predecessor will find it so.
  bool seal() {
    const int surplus = Task::submission_bias - edges_;
    return edges_ == 0 || task_->pending.fetch_sub(surplus, std::memory_order_acq_rel) == surplus;
  }

  // A linker for a new marker task. One that is `lasting` may be sealed by another thread.
  Linker make_marker(bool lasting = false) const {
    Task& marker = task_->pool->allocate(TaskKind::marker, core_);
    marker.core = task_->core;
    return {marker, lasting ? -1 : core_};
  }

  // Seals a marker, and returns it if it has anything to wait for.
  TaskRef seal_marker() {
    const TaskRef marker = task_->ref();
    if (!seal()) return marker;
    task_->mark_finished();
    task_->pool->release(*task_, core_);
    return {};
  }

  Task& task() const { return *task_; }
  int edges() const { return edges_; }

 private:
  Task* task_;
  int core_;
  int edges_ = 0;
};

}  // namespace hetra::detail
