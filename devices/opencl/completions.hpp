#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "common/clock_offset.hpp"
#include "device.hpp"
#include "opencl/api.hpp"

namespace hetra::detail::opencl {

// The commands of one copy or launch, all on one in-order queue.
struct Operation {
  double issued = 0;         // by the host's clock, just before the first command was enqueued
  Owned<cl_event> opening;   // the first, where there may be several commands
  Owned<cl_event> closing;   // the last
  std::exception_ptr error;  // what a variant threw
  double in_variant = 0;
  Done done;
};

// Turns the end of an operation's commands into a call of its `done`. That comes from an event
// callback, or from a thread that sweeps the events if it sees the end first. OpenCL sets no limit
// on a callback's delay, and PoCL omits that of a failed command.
class Completions {
 public:
  explicit Completions(bool runs_on_host);
  Completions(const Completions&) = delete;
  Completions& operator=(const Completions&) = delete;
  ~Completions();

  // Flushes the queue. Takes `operation` only if it does not throw.
  void watch(cl_command_queue queue, Operation& operation);

 private:
  using Clock = std::chrono::steady_clock;

  static void CL_CALLBACK on_end(cl_event event, cl_int status, void* unused);
  static void end_if_over(cl_event event);
  void finish(Operation& operation, cl_int status);
  Outcome outcome_of(const Operation& operation, cl_int status);
  void sweep();

  const Clock::duration shortest_period_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int in_flight_ = 0;
  Clock::time_point last_watch_;
  Clock::time_point next_sweep_ = Clock::time_point::max();  // that while the sweeper sleeps
  bool closing_ = false;
  ClockOffset clock_;
  std::thread sweeper_;
};

}  // namespace hetra::detail::opencl
