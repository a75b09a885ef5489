#pragma once

#include <memory>
#include <vector>

#include "graph/linker.hpp"

namespace hetra::detail {

inline bool is_exclusive(Mode mode) { return mode == Mode::inout || !reads(mode); }

// The latest accesses to some elements, which need no order among themselves, and the one task
// that they all follow.
class AccessGroup {
 public:
  AccessGroup() = default;
  // As if this task had just written the elements.
  explicit AccessGroup(TaskRef writer) : members_{writer} {}
  // An empty group that accesses like this one will join, after `before`.
  AccessGroup(const AccessRecord& access, TaskRef before);

  // Records that `accessor` makes this access, and gives `linker` the edges that it needs.
  void add(const AccessRecord& access, TaskRef accessor, Linker& linker);
  // Orders the linker's task after every member but `accessor`.
  void precede(TaskRef accessor, Linker& linker) const;

 private:
  void start(Mode mode, const void* operation);
  TaskRef joined(const Linker& linker) const;
  void drop_finished(const Linker& linker);

  std::vector<TaskRef> members_;
  TaskRef before_;
  Mode mode_ = Mode::inout;  // inout: a single writer
  const void* operation_ = nullptr;
  std::shared_ptr<Token> token_;  // for commute
};

}  // namespace hetra::detail
