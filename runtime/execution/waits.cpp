#include "execution/waits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/checked_run.hpp"
#include "check/overwrites.hpp"
#include "core.hpp"
#include "distributed/team.hpp"
#include "execution/running.hpp"
#include "execution/traced_wait.hpp"
#include "execution/unwinding.hpp"
#include "graph/scope.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

using Failures = std::vector<std::shared_ptr<Failure>>;

void refuse_if_blocked(const Task* view, std::string_view what) {
  if (view == nullptr) return;
  throw UsageError(
      fmt::format("{} would never end: it needs a task that waits for the host view "
                  "from {}, which this thread still holds",
                  what, describe(view->label.where)));
}

constexpr auto is_kernel_piece = [](const Job& job) { return !job.is_task; };

// Runs one of the coordinator's operations to its end, and adds its error to `failures`.
template <class Start>
void await_copies(Core& core, Failures& failures, const Start& start) {
  std::exception_ptr error = core.executor->await(start, is_kernel_piece);
  if (!error) return;
  failures.push_back(std::make_shared<Failure>(Failure{cause_of(std::move(error))}));
}

// What the task's body may go on to touch: its own accesses, and the memory that it wrapped.
std::vector<BufferPart> parts_to_hand_back(const Task& task) {
  std::vector<BufferPart> parts;
  const auto add = [&](BufferHeader* header, const Box3& box) {
    auto& buffer = static_cast<BufferState&>(*header);
    if (buffer.on_devices && buffer.writable) parts.push_back({buffer.shared_from_this(), box});
  };
  for (const AccessRecord& access : task.accesses()) {
    if (!access.weak && writes(access.mode) && access.mode != Mode::reduce) {
      add(access.buffer, access.box);
    }
  }
  for (const BufferRef& buffer : task.scope->borrowed) add(buffer.buffer(), buffer.box());
  return parts;
}

// Returns what went wrong in copying.
Failures hand_back(Core& core, std::vector<BufferPart> parts) {
  Failures failures;
  std::erase_if(parts, [](const BufferPart& part) { return !part.buffer->on_devices; });
  if (parts.empty()) return failures;
  await_copies(core, failures,
               [&](auto ended) { core.coordinator.hand_back(std::move(parts), ended); });
  return failures;
}

Failures drain_children(Core& core, Task& task) {
  if (task.scope == nullptr) return {};
  refuse_if_blocked(core.views.blocking_children_of(&task), "wait()");
  await_children(core, task);
  Failures failures = task.scope->failures.sorted();
  task.scope->failures.clear();
  core.dispatcher.poison().lift(failures);
  return failures;
}

void await_task(Task& task) {
  Core& core = *task.core;
  const Task* caller = core.submitter.current_parent("wait");
  if (caller != nullptr && belongs_to(*caller, task)) {
    misuse(task.label, "its future cannot be waited for from inside it");
  }
  refuse_if_blocked(core.views.blocking(task), "waiting for this future");
  task.mark_awaited();
  const TracedWait wait(core, caller, WaitKind::future, task.id());
  const auto is_sibling = [&](const Job& job) { return belongs_to(job, *caller); };
  // An earlier sibling would have ended before it in a sequential run, and it may need those. Any
  // other task could take long, or even wait for what this thread does next.
  const auto is_wanted = [&](const Job& job) {
    if (belongs_to(job, task)) return true;
    const auto& other = static_cast<const Task&>(job);
    return caller != nullptr && other.parent == caller && task.parent == caller &&
           other.sequence < task.sequence && task.is_held_up();
  };
  core.executor->help_until(
      {[&] { return task.finished(); }, is_wanted,
       caller != nullptr ? Executor::Wanted(is_sibling) : Executor::Wanted()});
}

// The program's next wait() reports it, since a view's destructor cannot throw.
void check_overwritten(Task& view) {
  const AccessRecord& access = view.accesses().front();
  try {
    require_pattern_gone(view.label, access, {{{}, access.box.extent()}});
  } catch (const UsageError&) {
    view.core->submitter.fail_later(view.parent, std::current_exception());
  }
}

}  // namespace

void await_children(Core& core, Task& task) {
  Scope& scope = *task.scope;
  core.executor->help_until(
      {[&] { return scope.live == 1; }, [&](const Job& job) { return belongs_to(job, task); }});
  if (core.devices.has_accelerators())
    scope.failures.adopt(scope.submitted, hand_back(core, parts_to_hand_back(task)));
  // A host view that is still open has to stay in the way of later children.
  if (!core.views.any_of(&task)) {
    scope.histories.clear();
    scope.borrowed.clear();
  }
}

bool await_users(Core& core, std::span<const BufferRef> wrapped) {
  Task& marker = core.submitter.draft(TaskKind::marker, {}, wrapped.size(), 0);
  std::vector<BufferPart> parts;
  for (AccessRecord* next = marker.first_access; const BufferRef& buffer : wrapped) {
    new (next++) AccessRecord{buffer.buffer(), buffer.box(), nullptr, Mode::inout};
    parts.push_back({state_of(buffer).shared_from_this(), buffer.box()});
  }
  const TaskHandle kept = core.submitter.submit(marker);
  if (!marker.finished() && core.views.blocking(marker) != nullptr) return false;
  marker.mark_awaited();
  core.executor->help_until({[&] { return marker.finished(); }, is_kernel_piece});
  for (const auto& failure : hand_back(core, std::move(parts)))
    core.submitter.fail_later(nullptr, failure->cause->error);
  return true;
}

Failures drain(Core& core) {
  refuse_if_blocked(core.views.blocking_children_of(nullptr), "wait()");
  const auto epochs = core.submitter.close_epoch();
  const auto all_finished = [&] {
    return std::ranges::all_of(epochs, [](const auto& epoch) { return epoch->finished(); });
  };
  core.executor->help_until({all_finished, {}});

  Failures failures;
  for (const auto& epoch : epochs) {
    std::ranges::move(epoch->failures.sorted(), std::back_inserter(failures));
  }
  if (core.coordinator.anything_lent()) {
    await_copies(core, failures, [&](auto ended) { core.coordinator.hand_back_wrapped(ended); });
  }
  core.dispatcher.poison().lift(failures);
  core.submitter.forget_epochs(epochs.back()->number);
  core.registry->waited_for(epochs.back()->number);
  return failures;
}

void wait_for_all(Core& core) {
  Task* const task = core.submitter.current_parent("wait");
  const TracedWait wait(core, task, WaitKind::all);
  if (task == nullptr && core.spans_ranks()) return core.team->wait();
  const Failures failures = task != nullptr ? drain_children(core, *task) : drain(core);
  if (const auto cause = earliest_error(failures)) cause->rethrow();
}

void wait_for_task(Task& task, std::span<std::byte> result) {
  const bool is_shared = task.pool->has_team && task.parent == nullptr && task.step != 0 &&
                         Running::in(task.core) == nullptr;
  if (is_shared && task.core->team->peers().is_program_thread()) {
    task.core->team->held_views().require_none_in_the_way("waiting for this future");
  }
  if (!task.finished()) {
    await_task(task);
  } else if (task.pool->is_traced && task.kind != TaskKind::marker) {
    // It takes no time, but what the caller does next follows the task all the same.
    const Running* running = Running::in(task.core);
    if (running == nullptr || running->task() != nullptr) {
      const TracedWait wait(*task.core, running != nullptr ? running->task() : nullptr,
                            WaitKind::future, task.id());
    }
  }
  if (task.uses_extras && !task.cold_extras.wrapped.empty() && task.pool->has_runtime) {
    const Running* running = Running::in(task.core);
    const bool may_wait = running == nullptr || running->task() != nullptr;
    const Failures failures =
        may_wait ? hand_back(*task.core, task.cold_extras.wrapped) : Failures{};
    if (!failures.empty() && !task.cold_extras.outcome)
      task.cold_extras.outcome = failures.front()->cause;
  }
  if (is_shared) return task.core->team->share_outcome(task, result);
  if (!task.uses_extras || !task.cold_extras.outcome) return;
  Cause& cause = *task.cold_extras.outcome;
  if (const Running* running = Running::in(task.core); running && running->task() != nullptr)
    cause.caught_in = running->task()->id();
  cause.rethrow();
}

void wait_for_view(Task& view) {
  Core& core = *view.core;
  const auto is_open = [&] { return view.cold_extras.view_is_open.load(); };
  if (const Task* other = is_open() ? nullptr : core.views.blocking(view)) {
    view.claimed = true;  // it is still behind `other`, and will end when its turn comes
    refuse_if_blocked(other, "opening this host view");
  }
  const TracedWait wait(core, view.parent, WaitKind::host_view, view.id());
  core.executor->help_until({is_open, is_kernel_piece});
  try {
    if (view.failed) view.cold_extras.own_cause->rethrow();
    const AccessRecord& access = view.accesses().front();
    if (core.mode.checking) note_host_view(view.label, access);
    if (core.mode.checking && access.mode == Mode::overwrite)
      write_pattern(access, {{{}, access.box.extent()}});
  } catch (...) {
    core.dispatcher.end(view);
    throw;
  }
  core.views.add(view);
}

void close_view(Task& view) {
  if (view.finished()) return;
  if (view.core->mode.checking && view.accesses().front().mode == Mode::overwrite &&
      std::uncaught_exceptions() == 0)
    check_overwritten(view);
  view.core->views.remove(view);
  view.core->dispatcher.end(view);
}

}  // namespace hetra::detail
