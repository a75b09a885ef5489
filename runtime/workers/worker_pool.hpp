#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "executor.hpp"
#include "workers/job_queues.hpp"
#include "workers/open_shares.hpp"

namespace hetra::detail {

// Runs jobs on a fixed number of cores. A thread runs jobs only while it holds a core, and one
// that has to block gives its core to another, so there are never more busy threads than cores
// and no wait can starve the job that it waits for.
//
// Core 0 is kept for the program's own thread, which uses it to submit and then, when it waits,
// to run jobs. A worker gets it only while that thread is blocked or has gone off elsewhere.
class WorkerPool final : public Executor {
 public:
  WorkerPool(int cores, std::function<void(int)> bind);
  ~WorkerPool() override;

  int cores() const override { return cores_.load(std::memory_order_relaxed); }
  void set_cores(int cores) override;
  int current_core() const override;
  void push(Job& job) override;
  void share(int shares, FunctionRef<void(int)> run) override;
  bool has_queued_jobs() const override { return !queues_.empty(); }
  double now() const override { return host_seconds(); }
  void help_until(const Wait& wait) override;
  void help_while_possible(const Wait& wait) override;
  void notify_waiters() override;
  void note_submission() override {
    if (program_.load(std::memory_order_relaxed) != Program::active) mark_program_active();
  }
  void set_poller(Poller& poller) override { poller_ = &poller; }
  void stop() override;

 private:
  enum class Program : std::uint8_t { away, quiet, active };

  // A thread that is in the pool, for good or for one wait.
  struct Seat {
    WorkerPool* pool = nullptr;
    bool is_worker = false;
    int core = -1;
    int bound_to = -1;
    const Wait* blocked_on = nullptr;
    std::condition_variable wake;
  };
  struct Worker : Seat {
    std::thread thread;
  };

  Seat* own_seat() const;
  void work(Seat& seat, const Wait* wait, bool is_searching);
  bool must_leave(const Seat& seat, const Wait* wait) const;
  Job* search(Seat& seat, const Wait* wait);
  void worker_main(Worker& worker);
  void watch_program();
  void block(Seat& seat, const Wait& wait);
  void regain_core(Seat& seat);
  void bind(Seat& seat);
  void wake_worker_if_needed();
  bool wake_worker(int searchers);
  void mark_program_active();

  // These need the mutex.
  int take_core(bool for_program);
  void give_up_core(Seat& seat);
  void set_program(Program state);
  void count_idle_cores();

  static thread_local Seat* current_seat_;

  std::atomic<int> cores_;
  const std::function<void(int)> bind_;
  JobQueues queues_;
  OpenShares shares_;
  Poller* poller_ = nullptr;

  // Read for every job, and seldom written.
  alignas(64) std::atomic<int> idle_cores_{0};  // that a worker may take
  std::atomic<int> regaining_count_{0};
  std::atomic<int> blocked_count_{0};
  std::atomic<Program> program_{Program::away};
  alignas(64) std::atomic<int> searching_{0};

  alignas(64) std::mutex mutex_;
  std::vector<bool> taken_;
  std::list<Worker> workers_;
  std::vector<Worker*> asleep_;
  std::vector<Seat*> blocked_;
  std::deque<Seat*> regaining_;  // done waiting inside a job, and in need of a core to finish it
  bool stopping_ = false;
  bool watchman_parked_ = false;
  std::condition_variable wake_watchman_;
  std::thread watchman_;
};

}  // namespace hetra::detail
