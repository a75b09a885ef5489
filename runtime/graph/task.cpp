#include "graph/task.hpp"

namespace hetra::detail {

void Task::renew(TaskKind new_kind, TaskId new_id) {
  priority = 0;
  is_task = true;
  kind = new_kind;
  claimed.store(false, std::memory_order_relaxed);
  commutes = false;
  replaces_sums = false;
  pending.store(submission_bias, std::memory_order_relaxed);
  successor_count = 0;
  references.store(1, std::memory_order_relaxed);
  holds_buffers = false;
  failed = false;
  staged = false;
  is_chore = false;
  can_run_ahead = false;
  closure_type = nullptr;
  parent = nullptr;
  epoch = nullptr;
  scope = nullptr;
  access_count = 0;
  state.store(new_id << flag_bits, std::memory_order_release);
}

void Task::add_follower(Task& follower) {
  std::vector<Task*>& followers = cold_extras.followers;
  if (!followers.empty() && followers.back() == &follower) return;
  followers.push_back(&follower);
  ++follower.cold_extras.unretired;
}

std::vector<Task*> Task::mark_planned() {
  std::vector<Task*> released;
  const std::uint64_t unlocked = lock(ref());
  const std::uint32_t count = std::exchange(successor_count, 0);
  for (std::uint32_t i = 0; i < count; ++i) {
    Task* const later = successor(i);
    if (later->can_run_ahead) {
      add_follower(*later);
      released.push_back(later);
    } else {
      successor(successor_count++) = later;
    }
  }
  state.store(unlocked | planned_flag, std::memory_order_release);
  return released;
}

std::vector<TaskRef> Task::copy_successors() {
  std::vector<TaskRef> successors;
  const std::uint64_t unlocked = lock(ref());
  if (unlocked == 0) return successors;
  for_each_successor([&](Task& task) { successors.push_back(task.ref()); });
  state.store(unlocked, std::memory_order_release);
  return successors;
}

}  // namespace hetra::detail
