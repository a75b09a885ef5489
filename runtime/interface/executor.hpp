// What runs jobs and keeps the time: threads on the host's clock, or a simulation on a virtual one.
#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "device.hpp"
#include "function_ref.hpp"
#include "workers.hpp"

namespace hetra::detail {

// Messages move only while somebody asks after them. Any thread may call it.
class Poller {
 public:
  virtual ~Poller() = default;
  // Returns whether any is still under way or expected.
  virtual bool poll() = 0;
  // Cheap enough to call after every job.
  virtual void poll_if_due() = 0;
  // Whether no other thread can poll while this one sleeps.
  virtual bool needs_this_thread() const = 0;
};

class Executor : public Workers {
 public:
  // Which jobs a waiting thread may run; empty means all.
  using Wanted = FunctionRef<bool(const Job&)>;
  struct Wait {
    FunctionRef<bool()> done;  // reads only atomics, with sequential consistency
    Wanted wanted;
    // Unwanted jobs that may have been queued on top of a wanted one.
    Wanted in_front;
  };

  // Whether any job is waiting for a core.
  virtual bool has_queued_jobs() const = 0;

  // On the clock of the devices' outcomes.
  virtual double now() const = 0;

  // Runs wanted jobs until done. Whoever makes it so must call notify_waiters().
  virtual void help_until(const Wait& wait) = 0;
  // Inside a job: the same, but it returns rather than wait.
  virtual void help_while_possible(const Wait& wait) = 0;
  virtual void notify_waiters() = 0;
  // Gives `start` a callback, helps until that has been called, and returns its error.
  template <class Start>
  std::exception_ptr await(const Start& start, Wanted wanted = {}) {
    std::exception_ptr error;
    std::atomic<bool> ended{false};
    start([&error, &ended, this](std::exception_ptr outcome = nullptr) {
      error = std::move(outcome);
      ended = true;
      notify_waiters();
    });
    help_until({[&] { return ended.load(); }, wanted});
    return error;
  }

  // The program, outside any task, is submitting one, or has found a future not ready.
  virtual void note_submission() = 0;
  virtual void note_polling() {}

  // A simulation takes over what would run on a thread of its own, to keep one order of events.
  virtual bool adopts(const std::function<void()>& /*function*/, double /*delay*/) { return false; }

  // A simulation calls this whenever its clock has moved. Before the first job.
  virtual void watch_clock(const std::function<void()>& /*function*/) {}

  // Changes cores(), up to the number that it was made with. Jobs that have begun end where they
  // are.
  virtual void set_cores(int /*cores*/) {}
  // Before the first job.
  virtual void set_poller(Poller& /*poller*/) {}

  // Joins the threads. Nothing is running, and nothing is pushed afterwards.
  virtual void stop() = 0;
};

// A simulation runs a job's body only when its time is up, so it asks and tells the runtime before.
struct JobHooks {
  Demand (*demand_of)(const Job&) = nullptr;
  int (*depth_of)(const Job&) = nullptr;              // of its nesting
  void (*note_core)(const Job&, int core) = nullptr;  // the job occupies it from now on
};

}  // namespace hetra::detail
