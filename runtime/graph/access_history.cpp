#include "graph/access_history.hpp"

#include "graph/exclusion.hpp"

namespace hetra::detail {

Linker Linker::make_marker() const {
  Task& marker = task_.pool->allocate(TaskKind::marker, core_);
  marker.core = task_.core;
  return {marker, core_};
}

TaskRef Linker::seal_marker() {
  const TaskRef marker = task_.ref();
  if (!seal()) return marker;
  task_.mark_finished();
  task_.pool->release(task_, core_);
  return {};
}

// One task that ends when all members have, so that n readers after m updates need n + m edges.
TaskRef AccessHistory::Group::joined(const Linker& linker) const {
  if (members.size() == 1) return members.front();
  if (members.empty()) return {};
  Linker join = linker.make_marker();
  for (const TaskRef& member : members) join.depend_on(member);
  return join.seal_marker();
}

void AccessHistory::Group::start(Mode new_mode, const void* new_operation) {
  mode = new_mode;
  operation = new_operation;
  members.clear();
  if (new_mode == Mode::commute) {
    token = std::make_shared<Token>();
  } else if (token) {
    token.reset();
  }
}

void AccessHistory::Group::add(const AccessRecord& access, TaskRef accessor, Linker& linker) {
  const bool is_member = !members.empty() && members.back() == accessor;
  const bool fits = mode == access.mode && operation == access.operation;
  const bool exclusive = access.mode == Mode::out || access.mode == Mode::inout;

  // A task that touches the box in two ways is ordered like a writer.
  if (exclusive || (is_member && !fits)) {
    for (const TaskRef& member : members) {
      if (member != accessor) linker.depend_on(member);
    }
    start(Mode::inout, nullptr);
    before = {};
    members.push_back(accessor);
    return;
  }
  if (is_member) return;

  if (!fits) {
    before = joined(linker);
    start(access.mode, access.operation);
  } else if (members.size() == members.capacity() && members.size() >= 16) {
    // Data that is only ever read would otherwise collect every task. Keeping half of the room
    // free makes the sweeps cost a constant for each task.
    std::erase_if(members, [](const TaskRef& member) { return member.finished(); });
    members.reserve(2 * members.size());
  }
  if (!linker.depend_on(before)) before = {};
  members.push_back(accessor);
  if (token) {
    accessor.task->commutes = true;
    accessor.task->extras().tokens.push_back(token);
  }
}

void AccessHistory::add(const AccessRecord& access, TaskRef accessor, Linker& linker) {
  if (access.box.empty()) return;
  if (!pieces_) {
    if (access.box == whole_box_) return whole_.add(access, accessor, linker);
    pieces_ = std::make_unique<BoxMap<Group>>(whole_box_.hi, std::move(whole_));
  }
  pieces_->update(access.box, [&](const Box3& /*piece*/, Group& group) {
    group.add(access, accessor, linker);
  });

  if (access.box == whole_box_ && (access.mode == Mode::out || access.mode == Mode::inout)) {
    pieces_.reset();
    whole_ = {.members = {accessor}};
  }
}

}  // namespace hetra::detail
