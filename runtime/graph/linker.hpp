#pragma once

#include "graph/task.hpp"
#include "graph/task_pool.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// Collects the edges into one task.
class Linker {
 public:
  // `core` is the one that the calling thread holds, or -1.
  Linker(Task& task, int core, Tracer* tracer = nullptr)
      : task_(&task), tracer_(tracer), core_(core) {}

  // False if `predecessor` has already finished.
  bool depend_on(TaskRef predecessor) {
    if (tracer_ != nullptr && predecessor.id != 0) [[unlikely]] {
      trace_edge(predecessor.id);
    }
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
    marker.dispatcher = task_->dispatcher;
    return {marker, lasting ? -1 : core_, tracer_};
  }

  // Seals a marker and returns it, with a null task if it has nothing to wait for.
  TaskRef seal_marker() {
    const TaskRef marker = task_->ref();
    if (!seal()) return marker;
    task_->mark_finished();
    task_->pool->release(*task_, core_);
    return {nullptr, has_traced_edges_ ? marker.id : 0};
  }

  Task& task() const { return *task_; }
  int edges() const { return edges_; }
  Tracer* tracer() const { return tracer_; }

 private:
  void trace_edge(TaskId predecessor) {
    has_traced_edges_ = true;
    if (task_->is_join()) return tracer_->join_edge(task_->id(), predecessor);
    tracer_->edge(predecessor);
  }

  Task* task_;
  Tracer* tracer_;
  int core_;
  int edges_ = 0;
  bool has_traced_edges_ = false;
};

}  // namespace hetra::detail
