// Infers the edges of the graph from the order of accesses.
#pragma once

#include <memory>
#include <vector>

#include "graph/task.hpp"
#include "graph/task_pool.hpp"
#include "support/box_map.hpp"

namespace hetra::detail {

// Collects the edges into one task.
class Linker {
 public:
  // `core` is the one that the calling thread holds, or -1.
  Linker(Task& task, int core) : task_(task), core_(core) {}

  // False if `predecessor` has already finished.
  bool depend_on(TaskRef predecessor) {
    const Task::Edge edge = Task::add_edge(predecessor, task_);
    edges_ += edge == Task::Edge::added ? 1 : 0;
    return edge != Task::Edge::needless;
  }

  // Ends the linking. True if the task is ready; if not, its last predecessor will find it so.
  bool seal() {
    const int surplus = Task::submission_bias - edges_;
    return edges_ == 0 || task_.pending.fetch_sub(surplus, std::memory_order_acq_rel) == surplus;
  }

  // A linker for a new marker task.
  Linker make_marker() const;
  // Seals a marker, and returns it if it has anything to wait for.
  TaskRef seal_marker();

  Task& task() const { return task_; }

 private:
  Task& task_;
  int core_;
  int edges_ = 0;
};

// The latest accesses to one buffer by one family of sibling tasks.
class AccessHistory {
 public:
  explicit AccessHistory(const Extent3& extent) : whole_box_{{0, 0, 0}, extent} {}

  // Records that `accessor` makes this access, and gives `linker` the edges that it needs. The
  // linker's task is the accessor, or for a weak access a marker that the children wait for.
  void add(const AccessRecord& access, TaskRef accessor, Linker& linker);

 private:
  // Accesses that need no order among themselves, and the one task that they all follow.
  struct Group {
    Mode mode = Mode::inout;  // inout: a single writer
    const void* operation = nullptr;
    TaskRef before;
    std::vector<TaskRef> members;
    std::shared_ptr<Token> token;  // for commute

    void add(const AccessRecord& access, TaskRef accessor, Linker& linker);
    void start(Mode new_mode, const void* new_operation);
    TaskRef joined(const Linker& linker) const;
    bool operator==(const Group&) const = default;
  };

  Box3 whole_box_;
  Group whole_;  // while no slice has been accessed, which spares the lookup
  std::unique_ptr<BoxMap<Group>> pieces_;
};

}  // namespace hetra::detail
