#include "opencl/completions.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "common/failure.hpp"

namespace hetra::detail::opencl {
namespace {

// Zero where the driver has no time for the command, as some have none for a marker.
double stamp(cl_event event, cl_profiling_info which) {
  cl_ulong nanoseconds = 0;
  api().clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, nullptr);
  return static_cast<double>(nanoseconds) * 1e-9;
}

}  // namespace

struct Completions::Watched {
  Operation operation;
  // Stored last and loaded first, which orders the hand-over without relying on the driver.
  std::atomic<Completions*> owner;
};

// A callback may still be returning when the runtime has already heard its `done`.
Completions::~Completions() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [&] { return in_flight_ == 0; });
}

void Completions::watch(cl_command_queue queue, Operation& operation) {
  check(api().clFlush(queue), "clFlush");
  auto watched = std::make_unique<Watched>();
  cl_event closing = operation.closing.get();
  watched->operation = std::move(operation);
  {
    const std::lock_guard lock(mutex_);
    ++in_flight_;
  }
  watched->owner.store(this, std::memory_order_release);

  Watched* handed_over = watched.release();
  const cl_int status = api().clSetEventCallback(closing, CL_COMPLETE, on_end, handed_over);
  if (status != CL_SUCCESS) on_end(closing, api().clFinish(queue), handed_over);
}

void CL_CALLBACK Completions::on_end(cl_event /*event*/, cl_int status, void* data) {
  const std::unique_ptr<Watched> watched(static_cast<Watched*>(data));
  Completions& self = *watched->owner.load(std::memory_order_acquire);
  self.finish(std::move(watched->operation), status);

  const std::lock_guard lock(self.mutex_);
  if (--self.in_flight_ == 0) self.idle_.notify_all();
}

void Completions::finish(Operation operation, cl_int status) {
  Outcome outcome;
  try {
    outcome = outcome_of(operation, status);
  } catch (...) {
    outcome = failure(std::current_exception());
  }
  if (operation.error) outcome.error = std::move(operation.error);
  operation.done(outcome);
}

Outcome Completions::outcome_of(const Operation& operation, cl_int status) {
  cl_event last = operation.closing.get();
  // PoCL passes CL_COMPLETE to the callback of a command that failed.
  if (status == CL_COMPLETE) {
    status = query<cl_int>(api().clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }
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
