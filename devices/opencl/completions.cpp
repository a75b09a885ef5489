#include "opencl/completions.hpp"

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/failure.hpp"

namespace hetra::detail::opencl {
namespace {

// Zero where the driver has no time for the command, as some have none for a marker.
double stamp(cl_event event, cl_profiling_info which) {
  cl_ulong nanoseconds = 0;
  api().clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, nullptr);
  return static_cast<double>(nanoseconds) * 1e-9;
}

// Negative if the command failed.
cl_int status_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  api().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

// The operations in flight, by closing event. Whoever takes one out reports its end. There is one
// table for the process, since a callback that lost to the sweep may outlive its device.
class Ledger {
 public:
  struct Entry {
    Completions* owner = nullptr;
    std::shared_ptr<Operation> operation;
  };

  std::shared_ptr<const Operation> add(Completions* owner, Operation& operation) {
    auto held = std::make_shared<Operation>();
    const std::lock_guard lock(mutex_);
    entries_[operation.closing.get()] = {owner, held};
    *held = std::move(operation);
    return held;
  }

  Entry take(cl_event event) {
    const std::lock_guard lock(mutex_);
    auto node = entries_.extract(event);
    return node ? std::move(node.mapped()) : Entry{};
  }

  std::vector<std::shared_ptr<const Operation>> operations_of(const Completions* owner) {
    std::vector<std::shared_ptr<const Operation>> operations;
    const std::lock_guard lock(mutex_);
    for (const auto& [event, entry] : entries_) {
      if (entry.owner == owner) operations.push_back(entry.operation);
    }
    return operations;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<cl_event, Entry> entries_;
};

Ledger& ledger() {
  static auto* const instance = new Ledger;
  return *instance;
}

}  // namespace

// On the host, a sweep takes a core from the kernel that it is waiting for.
Completions::Completions(bool runs_on_host)
    : shortest_period_(std::chrono::microseconds(runs_on_host ? 5000 : 200)),
      sweeper_([this] { sweep(); }) {}

Completions::~Completions() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  // A callback may still be returning when the runtime has already heard its `done`.
  changed_.wait(lock, [&] { return in_flight_ == 0; });
  lock.unlock();
  sweeper_.join();
}

void Completions::watch(cl_command_queue queue, Operation& operation) {
  check(api().clFlush(queue), "clFlush");
  cl_event closing = operation.closing.get();
  std::unique_lock lock(mutex_);
  // From here on the sweeper may end the operation, and the event must outlive that.
  const auto held = ledger().add(this, operation);
  ++in_flight_;
  last_watch_ = Clock::now();
  // Most launches find a sweep due soon enough, and need not pay for waking the sweeper.
  if (next_sweep_ > last_watch_ + shortest_period_) {
    next_sweep_ = last_watch_ + shortest_period_;
    changed_.notify_all();
  }
  lock.unlock();
  // Oclgrind runs commands in clFlush, and their callbacks only when the event is released.
  if (status_of(closing) <= CL_COMPLETE) return end_if_over(closing);
  // If this fails, the sweep still finds the end.
  api().clSetEventCallback(closing, CL_COMPLETE, on_end, nullptr);
}

void Completions::end_if_over(cl_event event) {
  const cl_int status = status_of(event);
  if (status > CL_COMPLETE) return;
  // Only a wait makes its writes visible. This one returns at once.
  if (status == CL_COMPLETE) api().clWaitForEvents(1, &event);
  on_end(event, status, nullptr);
}

void CL_CALLBACK Completions::on_end(cl_event event, cl_int status, void* /*unused*/) {
  auto [owner, operation] = ledger().take(event);
  if (owner == nullptr) return;
  owner->finish(*operation, status);
  operation.reset();

  const std::lock_guard lock(owner->mutex_);
  if (--owner->in_flight_ == 0 && owner->closing_) owner->changed_.notify_all();
}

void Completions::finish(Operation& operation, cl_int status) {
  Outcome outcome;
  try {
    outcome = outcome_of(operation, status);
  } catch (...) {
    outcome = failure(std::current_exception());
  }
  outcome.in_variant = operation.in_variant;
  if (operation.error) outcome.error = std::move(operation.error);
  std::exchange(operation.done, nullptr)(outcome);
}

// The period grows with the time since the last operation began. So an end is seen late by a
// small part of that operation's time, and a long one costs few sweeps.
void Completions::sweep() {
  constexpr Clock::duration longest_period = std::chrono::milliseconds(100);
  std::unique_lock lock(mutex_);
  while (!closing_) {
    const auto now = Clock::now();
    if (next_sweep_ == Clock::time_point::max()) {
      changed_.wait(lock);
    } else if (now < next_sweep_) {
      changed_.wait_for(lock, next_sweep_ - now);
    } else if (in_flight_ == 0) {
      next_sweep_ = Clock::time_point::max();
    } else {
      next_sweep_ = now + std::clamp((now - last_watch_) / 8, shortest_period_, longest_period);
      lock.unlock();
      for (const auto& operation : ledger().operations_of(this))
        end_if_over(operation->closing.get());
      lock.lock();
    }
  }
}

Outcome Completions::outcome_of(const Operation& operation, cl_int status) {
  cl_event last = operation.closing.get();
  // Some drivers give a callback the status that it was registered for, whatever happened.
  if (status == CL_COMPLETE) status = status_of(last);
  if (status < 0) check(status, "a command on the OpenCL device");

  cl_event first = operation.opening ? operation.opening.get() : last;
  const double queued = stamp(first, CL_PROFILING_COMMAND_QUEUED);
  const double start = stamp(first, CL_PROFILING_COMMAND_START);
  const double end = stamp(last, CL_PROFILING_COMMAND_END);
  const double seen = host_seconds();
  if (queued == 0 || start == 0 || end < start) return {nullptr, operation.issued, seen};

  const std::lock_guard lock(mutex_);
  const double offset = clock_.update(operation.issued, std::min(queued, start), end, seen);
  const auto on_host = [&](double time) {
    return std::clamp(time + offset, operation.issued, seen);
  };
  return {nullptr, on_host(start), on_host(end)};
}

}  // namespace hetra::detail::opencl
