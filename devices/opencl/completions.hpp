#pragma once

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
  Done done;
};

// Turns the end of an operation's commands into a call of its `done`. That comes from an event
// callback, or for a failed command whose driver omits the callback (PoCL does) from a slow sweep.
class Completions {
 public:
  Completions();
  Completions(const Completions&) = delete;
  Completions& operator=(const Completions&) = delete;
  ~Completions();

  // Flushes the queue. Takes `operation` only if it does not throw.
  void watch(cl_command_queue queue, Operation& operation);

 private:
  static void CL_CALLBACK on_end(cl_event event, cl_int status, void* unused);
  void finish(Operation& operation, cl_int status);
  Outcome outcome_of(const Operation& operation, cl_int status);
  void sweep();

  std::mutex mutex_;
  std::condition_variable changed_;
  int in_flight_ = 0;
  bool dormant_ = false;  // the sweeper waits to be woken
  bool closing_ = false;
  ClockOffset clock_;
  std::thread sweeper_;
};

}  // namespace hetra::detail::opencl
