#include "graph/access_group.hpp"

#include <optional>

#include "graph/exclusion.hpp"

namespace hetra::detail {

AccessGroup::AccessGroup(const AccessRecord& access, TaskRef before) : before_(before) {
  start(access.mode, access.operation);
}

void AccessGroup::precede(TaskRef accessor, Linker& linker) const {
  for (const TaskRef& member : members_) {
    if (member != accessor) linker.depend_on(member);
  }
}

// One task that ends when all members have, so that n readers after m updates need n + m edges.
TaskRef AccessGroup::joined(const Linker& linker) const {
  if (members_.size() == 1) return members_.front();
  if (members_.empty()) return {};
  Linker join = linker.make_marker();
  precede({}, join);
  return join.seal_marker();
}

// Data that is only ever read would otherwise collect every task. Keeping half of the room free
// makes the sweeps cost a constant for each task.
void AccessGroup::drop_finished(const Linker& linker) {
  // The next writer follows them all the same, so in a trace one marker stands for them.
  std::optional<Linker> join;
  if (linker.tracer() != nullptr) join = linker.make_marker();
  std::erase_if(members_, [&](const TaskRef& member) {
    if (!member.finished()) return false;
    if (join) join->depend_on(member);
    return true;
  });
  if (const TaskRef marker = join ? join->seal_marker() : TaskRef{}; marker.id != 0) {
    members_.push_back(marker);
  }
  members_.reserve(2 * members_.size());
}

void AccessGroup::start(Mode mode, const void* operation) {
  mode_ = mode;
  operation_ = operation;
  members_.clear();
  if (mode == Mode::commute) {
    token_ = std::make_shared<Token>();
  } else if (token_) {
    token_.reset();
  }
}

void AccessGroup::add(const AccessRecord& access, TaskRef accessor, Linker& linker) {
  const bool is_member = !members_.empty() && members_.back() == accessor;
  const bool fits = mode_ == access.mode && operation_ == access.operation;

  // A task that touches the box in two ways is ordered like a writer.
  if (is_exclusive(access.mode) || (is_member && !fits)) {
    precede(accessor, linker);
    start(Mode::inout, nullptr);
    before_ = {};
    members_.push_back(accessor);
    return;
  }
  if (is_member) return;

  if (!fits) {
    before_ = joined(linker);
    start(access.mode, access.operation);
  } else if (members_.size() == members_.capacity() && members_.size() >= 16) {
    drop_finished(linker);
  }
  if (!linker.depend_on(before_)) before_.task = nullptr;
  members_.push_back(accessor);
  if (token_) {
    accessor.task->commutes = true;
    accessor.task->extras().tokens.push_back(token_);
  }
}

}  // namespace hetra::detail
