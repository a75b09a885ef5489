#include "workers/submitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <mutex>

#include "graph/scope.hpp"
#include "support/running.hpp"
#include "support/text.hpp"
#include "workers/traced_wait.hpp"

namespace hetra::detail {
namespace {

// Each level that waits takes about a kilobyte of some thread's stack.
constexpr int deepest_nesting = 1'000'000;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

// An owned buffer can go as soon as its last task has ended, so tasks count as its holders.
void hold_owned_buffers(Task& task) {
  for (AccessRecord& access : task.accesses()) {
    if (!state_of(access).owned()) continue;
    state_of(access).holders.fetch_add(1, std::memory_order_relaxed);
    access.counted = task.holds_buffers = true;
  }
}

// SplitMix64's finaliser.
std::uint64_t mixed(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

int shuffled_priority(std::uint64_t seed, const Task& task) {
  const std::uint64_t bits = mixed(mixed(mixed(seed) + task.root_sequence) + task.sequence);
  return static_cast<int>(bits >> 34) + 1;
}

// Every priority but 0 goes through one queue. Children keep 0, and so run first and depth first.
int queued_priority(CpuOrder order, int priority) {
  if (order == CpuOrder::arrival) return -1;
  return priority > 0 || priority == INT_MIN ? priority : priority - 1;
}

}  // namespace

Submitter::Submitter(TaskPool& tasks, Executor& executor, Dispatcher& dispatcher,
                     const OpenViews& views, BufferRegistry& registry, const Config& config,
                     CpuOrder cpu_order)
    : tasks_(tasks),
      executor_(executor),
      dispatcher_(dispatcher),
      views_(views),
      registry_(registry),
      window_(static_cast<std::int64_t>(config.window)),
      shuffle_seed_(config.shuffle),
      cpu_order_(cpu_order),
      open_(std::make_shared<Epoch>(1)) {
  registry.watch_backlog([this] { window_is_full_ = true; });
}

Task* Submitter::current_parent(std::string_view action) const {
  const Running* running = Running::in(dispatcher_.core());
  if (running == nullptr) return nullptr;
  if (running->task() != nullptr) return running->task();
  throw UsageError(fmt::format("a kernel or a variant cannot {}: only a plain task can", action));
}

Task& Submitter::draft(TaskKind kind, const Label& label, std::size_t access_count,
                       std::size_t closure_size) {
  Task* const parent = current_parent("submit");
  if (parent == nullptr) {
    executor_.note_submission();
    if (window_is_full_.load(std::memory_order_relaxed) && waits_in_draft_) wait_for_room();
  } else if (parent->depth >= deepest_nesting) {
    misuse(label, fmt::format("tasks cannot be nested more than {} deep", deepest_nesting));
  } else if (scope_of(*parent).submitted % 64 == 63 ||
             window_is_full_.load(std::memory_order_relaxed)) {
    run_excess_children(*parent);
  }

  // The accesses start on a new line, since the worker reads the closure but seldom them.
  const std::size_t accesses_at = round_up(closure_size, 64);
  const std::size_t name_at = accesses_at + access_count * sizeof(AccessRecord);
  std::size_t size = name_at + label.name.size();
  std::unique_ptr<std::byte[]> large;
  if (size > Task::inline_payload) large.reset(new std::byte[size += Draft::closure_alignment]);

  Task& task = tasks_.allocate(kind, executor_.current_core());
  std::byte* payload = task.payload.data();
  if (large) {
    void* aligned = large.get();
    payload = static_cast<std::byte*>(std::align(Draft::closure_alignment, 1, aligned, size));
    task.extras().large_payload = std::move(large);
  }
  task.run = &Dispatcher::run_job;
  task.dispatcher = &dispatcher_;
  task.parent = parent;
  task.depth = parent != nullptr ? parent->depth + 1 : 0;
  task.closure = payload;
  task.first_access = reinterpret_cast<AccessRecord*>(payload + accesses_at);
  task.access_count = access_count;
  auto* name = reinterpret_cast<char*>(payload + name_at);
  std::ranges::copy(label.name, name);
  task.label = {{name, label.name.size()}, label.where};
  return task;
}

void Submitter::validate(const Label& label, std::span<const AccessRecord> accesses,
                         Task* parent) const {
  for (const AccessRecord& access : accesses) {
    if (access.buffer == nullptr) misuse(label, "it is given an empty Buffer handle");
    if (state_of(access).core != dispatcher_.core()) {
      misuse(label, describe(state_of(access)) + " belongs to another runtime");
    }
  }
  if (parent != nullptr) require_within_parent(label, accesses, *parent);
}

void Submitter::abandon(Task& task) {
  if (task.closure_type != nullptr && task.closure_type->destroy != nullptr) {
    task.closure_type->destroy(task.closure);
  }
  task.mark_finished();
  tasks_.release(task, executor_.current_core());
}

TaskHandle Submitter::submit(Task& task, const TaskRef* after) {
  task.references.store(2, std::memory_order_relaxed);
  hold_owned_buffers(task);
  const int core = executor_.current_core();
  if (task.parent == nullptr ? link_at_root(task, core, after) : link_as_child(task, core)) {
    dispatcher_.ready(task);
  }
  return TaskHandle(&task);
}

bool Submitter::link_at_root(Task& task, int core, const TaskRef* after) {
  const std::scoped_lock lock(lock_);
  Epoch& epoch = *open_;
  task.sequence = task.root_sequence = sequence_++;
  if (cpu_order_ != CpuOrder::stealing) task.priority = queued_priority(cpu_order_, task.priority);
  if (shuffle_seed_ != 0) task.priority = shuffled_priority(shuffle_seed_, task);
  if (task.kind != TaskKind::view) {
    task.epoch = &epoch;
    if (++epoch.submitted - epoch.finished_at_least >= window_) {
      epoch.finished_at_least = -epoch.balance.load(std::memory_order_relaxed);
      if (epoch.submitted - epoch.finished_at_least >= window_) window_is_full_ = true;
    }
  }
  if (task.kind != TaskKind::marker) {
    for (const AccessRecord& access : task.accesses()) note_use(state_of(access), epoch.number);
  }
  Linker linker = link(task, core, dispatcher_.tracer());
  if (after != nullptr) linker.depend_on(*after);
  return linker.seal();
}

bool Submitter::link_as_child(Task& task, int core) {
  Scope& scope = *task.parent->scope;
  task.root_sequence = task.parent->root_sequence;
  task.sequence = scope.submitted++;
  if (shuffle_seed_ != 0) task.priority = shuffled_priority(shuffle_seed_, task);
  if (task.kind != TaskKind::view) scope.live.fetch_add(1, std::memory_order_relaxed);
  return link(task, core, dispatcher_.tracer()).seal();
}

// Waiting until half of the window is free keeps this thread from stopping at every task.
void Submitter::wait_for_room() {
  // The tasks that fill the window may be waiting for this very thread.
  if (views_.blocking_children_of(nullptr) != nullptr) return;
  std::unique_lock lock(lock_);
  const std::shared_ptr<Epoch> epoch = open_;
  const std::int64_t target = epoch->submitted - window_ / 2;
  window_is_full_.store(false, std::memory_order_relaxed);
  lock.unlock();
  const auto has_room = [&] {
    return epoch->closed || (-epoch->balance >= target && !registry_.has_backlog(0.5));
  };
  const TracedWait wait(dispatcher_.tracer(), executor_, nullptr, WaitKind::window);
  const Coordinator::Waiter waiter(dispatcher_.coordinator());
  executor_.help_until({has_room, {}});
}

// A parent with many children does not block, since what they wait for may need its core. It runs
// them instead. Dropped buffers take far more memory, so for those it waits as its wait() would.
void Submitter::run_excess_children(Task& parent) {
  const auto& live = parent.scope->live;  // the parent's body counts as one
  const bool has_backlog = registry_.has_backlog();
  if (live.load(std::memory_order_relaxed) < window_ && !has_backlog) return;
  const auto has_room = [&] {
    return live == 1 || (live <= window_ / 2 && !registry_.has_backlog(0.5));
  };
  const auto is_descendant = [&](const Job& job) { return belongs_to(job, parent); };
  const TracedWait wait(dispatcher_.tracer(), executor_, &parent, WaitKind::window);
  if (has_backlog && views_.blocking_children_of(&parent) == nullptr) {
    executor_.help_until({has_room, is_descendant});
  } else {
    executor_.help_while_possible({has_room, is_descendant});
  }
}

std::vector<std::shared_ptr<Epoch>> Submitter::close_epoch() {
  std::unique_lock lock(lock_);
  open_->close();
  closed_.push_back(std::exchange(open_, std::make_shared<Epoch>(open_->number + 1)));
  std::vector epochs(closed_.begin(), closed_.end());
  lock.unlock();
  executor_.notify_waiters();  // those that wait for room in it
  return epochs;
}

void Submitter::fail_later(Task* parent, std::exception_ptr error) {
  const std::scoped_lock lock(lock_);
  FailureLog& log = parent != nullptr ? parent->scope->failures : open_->failures;
  log.add(parent != nullptr ? parent->scope->submitted : sequence_, cause_of(std::move(error)));
}

std::vector<std::shared_ptr<Failure>> Submitter::failures_so_far() {
  const std::scoped_lock lock(lock_);
  auto failures = open_->failures.sorted();
  for (const auto& epoch : closed_)
    std::ranges::move(epoch->failures.sorted(), std::back_inserter(failures));
  return failures;
}

void Submitter::forget_epochs(std::uint64_t last) {
  const std::scoped_lock lock(lock_);
  while (!closed_.empty() && closed_.front()->number <= last) closed_.pop_front();
}

void Submitter::cancel_all() {
  const std::scoped_lock lock(lock_);
  dispatcher_.cancel_before(sequence_);
}

}  // namespace hetra::detail
