// What the dispatcher does with a task whose body has ended.
#include <algorithm>

#include "graph/epoch.hpp"
#include "graph/scope.hpp"
#include "graph/task_pool.hpp"
#include "memory/buffer_registry.hpp"
#include "memory/exact_sums.hpp"
#include "workers/dispatcher.hpp"

namespace hetra::detail {
namespace {

FailureLog& log_of(Task& task) {
  return task.parent != nullptr ? task.parent->scope->failures : task.epoch->failures;
}

const Epoch& epoch_of(const Task& task) {
  const Task* root = &task;
  while (root->parent != nullptr) root = root->parent;
  return *root->epoch;
}

// Devices got the globals as they were at submission, while the CPU reads them as it runs.
void require_same_globals(const Task& task) {
  const Submission& submission = workload_of(task).submission();
  if (submission.fingerprinter == nullptr || submission.fingerprinter() == submission.fingerprint)
    return;
  misuse(task.label,
         "a global that it reads is thread_local, or changed before the launch had ended; wait() "
         "before changing the global, "
         "or pass it as an argument");
}

// Returns whether that was the end of a buffer which the program had dropped.
bool drop_owned_buffers(const Task& task) {
  bool has_freed = false;
  for (const AccessRecord& access : task.accesses()) {
    if (!access.counted) continue;
    BufferState& buffer = state_of(access);
    if (buffer.holders.fetch_sub(1, std::memory_order_acq_rel) != 1) continue;
    buffer.registry->release(buffer);
    has_freed = true;
  }
  return has_freed;
}

// For the future's get(), which makes this memory the program's again.
void keep_wrapped_part(Task& task, BufferState& buffer, const Box3& box) {
  if (!buffer.owned() && buffer.writable && buffer.on_devices)
    task.extras().wrapped.push_back({buffer.shared_from_this(), box});
}

}  // namespace

void Dispatcher::body_ended(Task& task, Wave& wave) {
  if (task.kind == TaskKind::planned && task.can_run_ahead) return count_retired_leader(task, wave);
  conclude(task, wave);
}

void Dispatcher::conclude(Task& task, Wave& wave) {
  if (task.kind == TaskKind::planned && !task.failed && &task != wave.just_submitted) {
    try {
      require_same_globals(task);
    } catch (...) {
      note_error(task, std::current_exception());
    }
  }
  if (tracer_ != nullptr) tracer_->end(task.id());
  if (task.scope == nullptr || task.scope->live.fetch_sub(1) == 1) wave.ended.push(task);
}

void Dispatcher::drain(Wave& wave) {
  while (Task* task = wave.ended.pop()) retire(*task, wave);
}

void Dispatcher::retire_scope(Task& task) {
  const std::unique_ptr<Scope> scope(std::exchange(task.scope, nullptr));
  // No wait inside the task has handed these back, so the one outside has to.
  for (const BufferRef& buffer : scope->borrowed) {
    auto& state = static_cast<BufferState&>(*buffer.buffer());
    note_use(state, epoch_of(task).number);
    keep_wrapped_part(task, state, state.box());
  }
  auto failures = scope->failures.sorted();
  // The body has dealt with what a get() threw at it, unless that also made other tasks skip.
  const auto caught = std::ranges::stable_partition(failures, [&](const auto& failure) {
    return failure->cause->caught_in != task.id() || failure->cause->has_skipped_others;
  });
  poison_.lift(caught);
  failures.erase(caught.begin(), caught.end());
  if (failures.empty()) return;
  log_of(task).adopt(task.sequence, failures);
  if (const auto cause = earliest_error(failures)) task.extras().outcome = cause;
}

// Only now, so that the children that it submitted before it threw are not skipped.
void Dispatcher::record_failure(Task& task) {
  TaskExtras& extras = task.cold_extras;
  if (!extras.outcome) extras.outcome = extras.own_cause;
  poison_.spread(task.accesses(), log_of(task).add(task.sequence, extras.own_cause));
}

void Dispatcher::retire(Task& task, Wave& wave) {
  if (task.scope != nullptr) retire_scope(task);
  if (task.failed && task.kind != TaskKind::view) [[unlikely]] {
    record_failure(task);
  }
  if (task.closure_type != nullptr && task.closure_type->destroy != nullptr) {
    task.closure_type->destroy(task.closure);
  }
  if (has_accelerators_ && !task.is_join() && task.references.load(std::memory_order_relaxed) > 1) {
    for (const AccessRecord& access : task.accesses())
      keep_wrapped_part(task, state_of(access), access.box);
  }
  if (task.replaces_sums) std::ranges::for_each(task.accesses(), forget_remainders);
  const bool has_freed = task.holds_buffers && drop_owned_buffers(task);
  if (task.kind == TaskKind::view) --task.pool->host_views;
  if (task.commutes) {
    TaskList admitted = exclusion_.release(task);
    while (Task* waiter = admitted.pop()) start(*waiter, wave);
  }

  bool notify = task.mark_finished() || has_freed;
  task.for_each_successor([&](Task& successor) {
    if (successor.pending.fetch_sub(1, std::memory_order_acq_rel) == 1) admit(successor, wave);
  });

  if (task.kind == TaskKind::planned && task.can_run_ahead) {
    for (Task* follower : task.cold_extras.followers) count_retired_leader(*follower, wave);
  }
  // A host view is not waited for, so it counts nowhere.
  Task* const parent = task.kind == TaskKind::view ? nullptr : task.parent;
  Epoch* const epoch = task.epoch;
  tasks_.release(task, wave.core);
  if (parent != nullptr) {
    const std::int64_t live = parent->scope->live.fetch_sub(1) - 1;
    if (live == 0) wave.ended.push(*parent);
    notify = notify || live == 1;
  } else if (epoch != nullptr) {
    const std::int64_t balance = epoch->balance.fetch_sub(1) - 1;
    notify = notify || (balance & notify_mask_) == 0;
  }
  if (notify) workers_.notify_waiters();
}

}  // namespace hetra::detail
