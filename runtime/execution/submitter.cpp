#include "execution/submitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <mutex>

#include "core.hpp"
#include "execution/running.hpp"
#include "execution/traced_wait.hpp"
#include "graph/scope.hpp"

namespace hetra::detail {
namespace {

// Each level that waits takes about a kilobyte of some thread's stack.
constexpr int deepest_nesting = 1'000'000;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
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

Submitter::Submitter(Core& core, const Config& config)
    : core_(core),
      window_(static_cast<std::int64_t>(config.window)),
      shuffle_seed_(config.shuffle),
      cpu_order_(core.coordinator.cpu_order()),
      open_(std::make_shared<Epoch>(1)) {}

Task* Submitter::current_parent(std::string_view action) const {
  const Running* running = Running::in(&core_);
  if (running == nullptr) return nullptr;
  if (running->task() != nullptr) return running->task();
  throw UsageError(fmt::format("a kernel or a variant cannot {}: only a plain task can", action));
}

Task& Submitter::draft(TaskKind kind, const Label& label, std::size_t access_count,
                       std::size_t closure_size) {
  Task* const parent = current_parent("submit");
  if (parent == nullptr) {
    core_.executor->note_submission();
    // A team makes room between its steps, once the other ranks can have heard of them.
    if (window_is_full_.load(std::memory_order_relaxed) && !core_.spans_ranks()) wait_for_room();
  } else if (parent->depth >= deepest_nesting) {
    misuse(label, fmt::format("tasks cannot be nested more than {} deep", deepest_nesting));
  } else if (scope_of(*parent).submitted % 64 == 63) {
    run_excess_children(*parent);
  }

  // The accesses start on a new line, since the worker reads the closure but seldom them.
  const std::size_t accesses_at = round_up(closure_size, 64);
  const std::size_t name_at = accesses_at + access_count * sizeof(AccessRecord);
  std::size_t size = name_at + label.name.size();
  std::unique_ptr<std::byte[]> large;
  if (size > Task::inline_payload) large.reset(new std::byte[size += Draft::closure_alignment]);

  Task& task = core_.tasks->allocate(kind, core_.executor->current_core());
  std::byte* payload = task.payload.data();
  if (large) {
    void* aligned = large.get();
    payload = static_cast<std::byte*>(std::align(Draft::closure_alignment, 1, aligned, size));
    task.extras().large_payload = std::move(large);
  }
  task.run = &Dispatcher::run_job;
  task.core = &core_;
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
    if (state_of(access).core != &core_) {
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
  core_.tasks->release(task, core_.executor->current_core());
}

TaskHandle Submitter::submit(Task& task) {
  task.references.store(2, std::memory_order_relaxed);
  hold_owned_buffers(task);
  const int core = core_.executor->current_core();
  if (task.parent == nullptr ? link_at_root(task, core) : link_as_child(task, core)) {
    core_.dispatcher.ready(task);
  }
  return TaskHandle(&task);
}

bool Submitter::link_at_root(Task& task, int core) {
  const std::scoped_lock lock(lock_);
  Epoch& epoch = *open_;
  task.sequence = task.root_sequence = sequence_++;
  if (cpu_order_ != CpuOrder::stealing) task.priority = queued_priority(cpu_order_, task.priority);
  if (shuffle_seed_ != 0) task.priority = shuffled_priority(shuffle_seed_, task);
  if (task.kind != TaskKind::view) {
    task.epoch = &epoch;
    if (++epoch.submitted - epoch.finished_at_least >= window_) {
      epoch.finished_at_least = -epoch.balance.load(std::memory_order_relaxed);
      window_is_full_.store(epoch.submitted - epoch.finished_at_least >= window_,
                            std::memory_order_relaxed);
    }
  }
  if (task.kind != TaskKind::marker) {
    for (const AccessRecord& access : task.accesses()) note_use(state_of(access), epoch.number);
  }
  return link(task, core, core_.tracer.get()).seal();
}

bool Submitter::link_as_child(Task& task, int core) {
  Scope& scope = *task.parent->scope;
  task.root_sequence = task.parent->root_sequence;
  task.sequence = scope.submitted++;
  if (shuffle_seed_ != 0) task.priority = shuffled_priority(shuffle_seed_, task);
  if (task.kind != TaskKind::view) scope.live.fetch_add(1, std::memory_order_relaxed);
  return link(task, core, core_.tracer.get()).seal();
}

// Waiting until half of the window is free keeps this thread from stopping at every task.
void Submitter::wait_for_room() {
  // The tasks that fill the window may be waiting for this very thread.
  if (core_.views.blocking_children_of(nullptr) != nullptr) return;
  std::unique_lock lock(lock_);
  const std::shared_ptr<Epoch> epoch = open_;
  const std::int64_t target = epoch->submitted - window_ / 2;
  window_is_full_.store(false, std::memory_order_relaxed);
  lock.unlock();
  const auto has_room = [&] { return epoch->closed || -epoch->balance >= target; };
  const TracedWait wait(core_, nullptr, WaitKind::window);
  core_.executor->help_until({has_room, {}});
}

// A parent never blocks, since what its children wait for may need its core. It runs them instead.
void Submitter::run_excess_children(Task& parent) {
  const auto& live = parent.scope->live;
  if (live.load(std::memory_order_relaxed) < window_) return;
  const auto has_room = [&] { return live <= window_ / 2; };
  const auto is_descendant = [&](const Job& job) { return belongs_to(job, parent); };
  const TracedWait wait(core_, &parent, WaitKind::window);
  core_.executor->help_while_possible({has_room, is_descendant});
}

std::vector<std::shared_ptr<Epoch>> Submitter::close_epoch() {
  std::unique_lock lock(lock_);
  open_->close();
  closed_.push_back(std::exchange(open_, std::make_shared<Epoch>(open_->number + 1)));
  std::vector epochs(closed_.begin(), closed_.end());
  lock.unlock();
  core_.executor->notify_waiters();  // those that wait for room in it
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
  core_.dispatcher.cancel_before(sequence_);
}

}  // namespace hetra::detail
