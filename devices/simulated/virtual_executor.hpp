#pragma once

#include <atomic>
#include <cmath>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "executor.hpp"
#include "simulated/coroutine.hpp"
#include "simulated/pace.hpp"
#include "simulated/virtual_meter.hpp"

namespace hetra::detail {

// The clock, the events and the CPU's cores of a simulation. Time passes only while a thread of
// the program submits or waits, and that thread then runs the events, one at a time and in order.
// A body runs at the moment when its virtual time is up.
class VirtualExecutor final : public Executor {
 public:
  VirtualExecutor(Platform platform, std::uint64_t seed, JobHooks hooks);

  void at(double time, std::function<void()> event);
  // Charges the host for planning one operation of a GPU, and returns when that reaches the GPU.
  double plan_operation() {
    return planning_until_ = std::max(now_.load(), planning_until_.load()) + platform_.planning;
  }
  // Runs `event` when the host hears that an operation has just ended.
  void after_round_trip(std::function<void()> event) {
    at(now_ + platform_.round_trip, std::move(event));
  }

  // Divides its demand among that many cores, as they become free. `ended` gets the first's start.
  void run_on_cores(const Launch& launch, int cores, std::function<void(double start)> ended);

  std::unique_ptr<EnergyMeter> cpu_meter() { return busy_.meter(platform_.core, platform_.cores); }

  int cores() const override { return platform_.cores; }
  int current_core() const override { return -1; }
  void push(Job& job) override;
  // So no launch runs at once, which would take no virtual time.
  bool has_queued_jobs() const override { return true; }
  double now() const override { return now_; }
  void help_until(const Wait& wait) override;
  void help_while_possible(const Wait& /*wait*/) override {}
  void notify_waiters() override;
  void note_submission() override;
  void note_polling() override;
  bool adopts(const std::function<void()>& function, double delay) override;
  void watch_clock(const std::function<void()>& function) override { watcher_ = function; }
  void stop() override;

 private:
  struct Gang {
    double seconds = 0;  // on each core
    int unstarted = 0;
    int unfinished = 0;
    double start = INFINITY;
    std::function<void(double)> ended;
    const Job* job = nullptr;
    decltype(Launch::on_share) on_share;
  };
  struct Suspended {
    Coroutine* coroutine = nullptr;
    const Wait* wait = nullptr;
    Job** guest = nullptr;  // where to put a job for it to run; null if its stack is full
  };

  bool run_next_event(double latest);
  void enqueue(Gang gang, const Demand& demand, int cores, int priority);
  void fill_cores();
  void run_job(Job& job);
  void resume_waiters();
  bool is_inside_job() const;

  const Platform platform_;
  const JobHooks hooks_;
  std::function<void()> watcher_;
  BusyTime busy_{*this};

  std::recursive_mutex driver_;  // held while an event runs; it guards the next three
  std::list<Coroutine> coroutines_;
  std::vector<Coroutine*> idle_;
  std::vector<Suspended> suspended_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<double> now_{0};
  std::atomic<double> planning_until_{0};
  std::multimap<double, std::function<void()>> events_;
  // By priority and then by depth. Children before others keeps few parents waiting at a time.
  std::multimap<std::pair<int, int>, std::shared_ptr<Gang>, std::greater<>> waiting_for_cores_;
  std::set<int> free_cores_;
  Noise noise_;
};

}  // namespace hetra::detail
