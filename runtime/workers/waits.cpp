#include "workers/waits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/checked_run.hpp"
#include "check/overwrites.hpp"
#include "graph/scope.hpp"
#include "support/running.hpp"
#include "support/text.hpp"
#include "workers/traced_wait.hpp"

namespace hetra::detail {
namespace {

void refuse_if_blocked(const Task* view, std::string_view what) {
  if (view == nullptr) return;
  throw UsageError(
      fmt::format("{} would never end: it needs a task that waits for the host view "
                  "from {}, which this thread still holds",
                  what, describe(view->label.where)));
}

constexpr auto is_kernel_piece = [](const Job& job) { return !job.is_task; };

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

}  // namespace

void Waits::help_until(const Executor::Wait& wait) {
  std::optional<Coordinator::Waiter> waiter;
  if (coordinator_.has_accelerators()) waiter.emplace(coordinator_);
  executor_.help_until(wait);
}

// Runs one of the coordinator's operations to its end, and adds its error to `failures`.
template <class Start>
void Waits::await_copies(Failures& failures, const Start& start) {
  std::exception_ptr error = executor_.await(start, is_kernel_piece);
  if (!error) return;
  failures.push_back(std::make_shared<Failure>(Failure{cause_of(std::move(error))}));
}

// Returns what went wrong in copying.
Waits::Failures Waits::hand_back(std::vector<BufferPart> parts) {
  Failures failures;
  std::erase_if(parts, [](const BufferPart& part) { return !part.buffer->on_devices; });
  if (parts.empty()) return failures;
  await_copies(failures, [&](auto ended) { coordinator_.hand_back(std::move(parts), ended); });
  return failures;
}

Waits::Failures Waits::drain_children(Task& task) {
  if (task.scope == nullptr) return {};
  refuse_if_blocked(views_.blocking_children_of(&task), "wait()");
  await_children(task);
  Failures failures = task.scope->failures.sorted();
  task.scope->failures.clear();
  dispatcher_.poison().lift(failures);
  return failures;
}

void Waits::await_task(Task& task) {
  const Task* caller = submitter_.current_parent("wait");
  if (caller != nullptr && belongs_to(*caller, task)) {
    misuse(task.label, "its future cannot be waited for from inside it");
  }
  refuse_if_blocked(views_.blocking(task), "waiting for this future");
  task.mark_awaited();
  const TracedWait wait(dispatcher_.tracer(), executor_, caller, WaitKind::future, task.id());
  const auto is_sibling = [&](const Job& job) { return belongs_to(job, *caller); };
  // An earlier sibling would have ended before it in a sequential run, and it may need those. Any
  // other task could take long, or even wait for what this thread does next.
  const auto is_wanted = [&](const Job& job) {
    if (belongs_to(job, task)) return true;
    const auto& other = static_cast<const Task&>(job);
    return caller != nullptr && other.parent == caller && task.parent == caller &&
           other.sequence < task.sequence && task.is_held_up();
  };
  help_until({[&] { return task.finished(); }, is_wanted,
              caller != nullptr ? Executor::Wanted(is_sibling) : Executor::Wanted()});
}

// The program's next wait() reports it, since a view's destructor cannot throw.
void Waits::check_overwritten(Task& view) {
  const AccessRecord& access = view.accesses().front();
  try {
    require_pattern_gone(view.label, access, {{{}, access.box.extent()}});
  } catch (const UsageError&) {
    submitter_.fail_later(view.parent, std::current_exception());
  }
}

void Waits::await_children(Task& task) {
  Scope& scope = *task.scope;
  help_until(
      {[&] { return scope.live == 1; }, [&](const Job& job) { return belongs_to(job, task); }});
  scope.failures.adopt(scope.submitted, hand_back(parts_to_hand_back(task)));
  // A host view that is still open has to stay in the way of later children.
  if (!views_.any_of(&task)) {
    scope.histories.clear();
    scope.borrowed.clear();
  }
}

bool Waits::await_users(std::span<const BufferRef> wrapped) {
  Task& marker = submitter_.draft(TaskKind::marker, {}, wrapped.size(), 0);
  std::vector<BufferPart> parts;
  for (AccessRecord* next = marker.first_access; const BufferRef& buffer : wrapped) {
    new (next++) AccessRecord{buffer.buffer(), buffer.box(), nullptr, Mode::inout};
    parts.push_back({state_of(buffer).shared_from_this(), buffer.box()});
  }
  const TaskHandle kept = submitter_.submit(marker);
  if (!marker.finished() && views_.blocking(marker) != nullptr) return false;
  marker.mark_awaited();
  help_until({[&] { return marker.finished(); }, is_kernel_piece});
  for (const auto& failure : hand_back(std::move(parts)))
    submitter_.fail_later(nullptr, failure->cause->error);
  return true;
}

Waits::Failures Waits::drain() {
  refuse_if_blocked(views_.blocking_children_of(nullptr), "wait()");
  const auto epochs = submitter_.close_epoch();
  const auto all_finished = [&] {
    return std::ranges::all_of(epochs, [](const auto& epoch) { return epoch->finished(); });
  };
  help_until({all_finished, {}});

  Failures failures;
  for (const auto& epoch : epochs) {
    std::ranges::move(epoch->failures.sorted(), std::back_inserter(failures));
  }
  coordinator_.note_hand_back();
  if (coordinator_.anything_lent()) {
    await_copies(failures, [&](auto ended) { coordinator_.hand_back_wrapped(ended); });
  }
  dispatcher_.poison().lift(failures);
  submitter_.forget_epochs(epochs.back()->number);
  registry_.waited_for(epochs.back()->number);
  return failures;
}

void Waits::settle_children(Task& task) {
  if (views_.blocking_children_of(&task) == nullptr) await_children(task);
}

void Waits::await_future(Task& task) {
  if (!task.finished()) {
    await_task(task);
  } else if (dispatcher_.tracer() != nullptr && task.kind != TaskKind::marker) {
    // It takes no time, but what the caller does next follows the task all the same.
    const Running* running = Running::in(dispatcher_.core());
    if (running == nullptr || running->task() != nullptr) {
      const TracedWait wait(dispatcher_.tracer(), executor_,
                            running != nullptr ? running->task() : nullptr, WaitKind::future,
                            task.id());
    }
  }
  if (task.uses_extras && !task.cold_extras.wrapped.empty()) {
    const Running* running = Running::in(dispatcher_.core());
    const bool may_wait = running == nullptr || running->task() != nullptr;
    const Failures failures = may_wait ? hand_back(task.cold_extras.wrapped) : Failures{};
    if (!failures.empty() && !task.cold_extras.outcome)
      task.cold_extras.outcome = failures.front()->cause;
  }
}

TaskHandle Waits::open_view(SourceLine where, const AccessRecord& access, TaskRef* opened) {
  Task& task = submitter_.draft(TaskKind::view, {"host view", where}, 1, 0);
  AccessRecord& own = *new (task.first_access) AccessRecord(access);
  if (own.mode == Mode::commute) own.mode = Mode::inout;
  task.extras();
  if (opened != nullptr) *opened = task.ref();
  TaskHandle view = submitter_.submit(task);
  await_view(task);
  return view;
}

void Waits::await_view(Task& view) {
  const auto is_open = [&] { return view.cold_extras.view_is_open.load(); };
  if (const Task* other = is_open() ? nullptr : views_.blocking(view)) {
    view.claimed = true;  // it is still behind `other`, and will end when its turn comes
    refuse_if_blocked(other, "opening this host view");
  }
  const TracedWait wait(dispatcher_.tracer(), executor_, view.parent, WaitKind::host_view,
                        view.id());
  // On a single core, a worker would run the same launches in the same order, after two switches of
  // threads. A plain task is still left to it, since that may wait for what the program does next.
  const bool runs_launches =
      view.parent == nullptr && executor_.cores() == 1 && !coordinator_.has_accelerators();
  const auto is_wanted = [&](const Job& job) {
    if (is_kernel_piece(job)) return true;
    const auto& task = static_cast<const Task&>(job);
    return runs_launches && (task.kind == TaskKind::planned || task.is_chore);
  };
  help_until({is_open, is_wanted});
  try {
    if (view.failed) view.cold_extras.own_cause->rethrow();
    const AccessRecord& access = view.accesses().front();
    if (checking_) note_host_view(view.label, access);
    if (checking_ && access.mode == Mode::overwrite)
      write_pattern(access, {{{}, access.box.extent()}});
  } catch (...) {
    dispatcher_.end(view);
    throw;
  }
  views_.add(view);
}

void Waits::close_view(Task& view) {
  if (checking_ && view.accesses().front().mode == Mode::overwrite &&
      std::uncaught_exceptions() == 0)
    check_overwritten(view);
  views_.remove(view);
  dispatcher_.end(view);
}

void Waits::close_all_views() {
  for (Task* view : views_.all()) close_view(*view);
}

}  // namespace hetra::detail
