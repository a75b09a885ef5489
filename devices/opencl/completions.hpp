#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>

#include "common/clock_offset.hpp"
#include "device.hpp"
#include "opencl/api.hpp"

namespace hetra::detail::opencl {

// The commands of one copy or launch, all on one in-order queue.
struct Operation {
  double issued = 0;         // by the host's clock, just before the first command was enqueued
  Owned<cl_event> opening;   // a marker, where there may be several commands
  Owned<cl_event> closing;   // the only command, or a marker after the last
  std::exception_ptr error;  // what a variant threw
  Done done;
};

// Turns the end of an operation's commands into a call of its `done`.
class Completions {
 public:
  Completions() = default;
  Completions(const Completions&) = delete;
  Completions& operator=(const Completions&) = delete;
  ~Completions();

  // Flushes the queue. Takes `operation` only if it does not throw.
  void watch(cl_command_queue queue, Operation& operation);

 private:
  struct Watched;

  static void CL_CALLBACK on_end(cl_event event, cl_int status, void* data);
  void finish(Operation operation, cl_int status);
  Outcome outcome_of(const Operation& operation, cl_int status);

  std::mutex mutex_;
  std::condition_variable idle_;
  int in_flight_ = 0;
  ClockOffset clock_;
};

}  // namespace hetra::detail::opencl
