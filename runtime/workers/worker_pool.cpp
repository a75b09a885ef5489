#include "workers/worker_pool.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "stack.hpp"
#include "workers/pacer.hpp"

namespace hetra::detail {
namespace {

using namespace std::chrono_literals;

// About what it costs to sleep and be woken.
constexpr auto spin_time = 100us;
// While a message is awaited. After that, a millisecond more is no loss.
constexpr auto polling_time = 50ms;
// The program counts as away after a whole tick without a call.
constexpr auto tick = 2ms;
// Waking the watchman costs a system call, which a loop of short waits should not pay each time.
constexpr int ticks_before_parking = 25;

}  // namespace

[[gnu::tls_model("initial-exec")]] thread_local WorkerPool::Seat* WorkerPool::current_seat_ =
    nullptr;

WorkerPool::WorkerPool(int cores, std::function<void(int)> bind)
    : cores_(cores),
      bind_(std::move(bind)),
      queues_(cores),
      idle_cores_(cores),
      taken_(static_cast<std::size_t>(cores)),
      watchman_([this] { watch_program(); }) {}

WorkerPool::~WorkerPool() { stop(); }

void WorkerPool::stop() {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(stopping_, true)) return;
    for (Worker& worker : workers_) worker.wake.notify_one();
    wake_watchman_.notify_one();
  }
  watchman_.join();
  for (Worker& worker : workers_) worker.thread.join();
  // Jobs of kernels that others finished for them, which only have to free themselves.
  while (Job* job = queues_.take(0, {})) job->run(*job);
}

void WorkerPool::set_cores(int cores) {
  const std::scoped_lock lock(mutex_);
  cores_ = cores;
  count_idle_cores();
}

WorkerPool::Seat* WorkerPool::own_seat() const {
  Seat* seat = current_seat_;
  return seat != nullptr && seat->pool == this ? seat : nullptr;
}

int WorkerPool::current_core() const {
  const Seat* seat = own_seat();
  return seat != nullptr ? seat->core : -1;
}

void WorkerPool::push(Job& job) {
  queues_.push(job, current_core());
  wake_worker_if_needed();
}

// A searching thread will find the job, and calls this again when it stops searching.
void WorkerPool::wake_worker_if_needed() {
  if (idle_cores_.load() == 0 || searching_.load() > 0 || queues_.empty()) return;
  wake_worker(1);
}

void WorkerPool::share(int shares, FunctionRef<void(int)> run) {
  const int core = shares > 1 ? current_core() : 0;
  const int own = core > 0 && core < shares ? core : 0;
  if (shares == 1 || !shares_.offer(shares, own, run)) return Workers::share(shares, run);
  // One that comes too late for this launch will be spinning when the next is offered.
  while (idle_cores_.load(std::memory_order_relaxed) > 0 && searching_ < shares - 1 &&
         wake_worker(shares - 1)) {
  }
  shares_.finish(own, run);
}

// Unless that many threads are searching already. Returns whether it woke one.
bool WorkerPool::wake_worker(int searchers) {
  const std::scoped_lock lock(mutex_);
  if (stopping_ || idle_cores_ == 0 || searching_ >= searchers) return false;
  if (asleep_.empty()) {
    Worker& worker = workers_.emplace_back();
    worker.pool = this;
    worker.is_worker = true;
    try {
      worker.thread = std::thread([this, &worker] { worker_main(worker); });
    } catch (const std::system_error&) {
      workers_.pop_back();  // the threads that exist carry on
      return false;
    }
    asleep_.push_back(&worker);
  }
  const int core = take_core(false);
  auto chosen = std::ranges::find(asleep_, core, &Worker::bound_to);
  if (chosen == asleep_.end()) --chosen;
  (*chosen)->core = core;
  ++searching_;
  (*chosen)->wake.notify_one();
  asleep_.erase(chosen);
  return true;
}

int WorkerPool::take_core(bool for_program) {
  int core = for_program && !taken_[0] ? 0 : cores_ - 1;
  while (core >= 0 && taken_[static_cast<std::size_t>(core)]) --core;
  if (core >= 0) taken_[static_cast<std::size_t>(core)] = true;
  count_idle_cores();
  return core;
}

void WorkerPool::give_up_core(Seat& seat) {
  const int core = std::exchange(seat.core, -1);
  if (core < 0) return;
  if (regaining_.empty() || core >= cores_) {
    taken_[static_cast<std::size_t>(core)] = false;
    return count_idle_cores();
  }
  regaining_.front()->core = core;
  regaining_.front()->wake.notify_one();
  regaining_.pop_front();
  --regaining_count_;
}

void WorkerPool::count_idle_cores() {
  const auto first = taken_.begin() + (program_ == Program::away ? 0 : 1);
  idle_cores_ = static_cast<int>(std::count(first, taken_.begin() + cores_, false));
}

void WorkerPool::set_program(Program state) {
  program_ = state;
  count_idle_cores();
  if (state == Program::active && std::exchange(watchman_parked_, false)) {
    wake_watchman_.notify_one();
  }
}

void WorkerPool::mark_program_active() {
  if (const Seat* seat = own_seat(); seat != nullptr) return;
  const std::scoped_lock lock(mutex_);
  set_program(Program::active);
}

void WorkerPool::watch_program() {
  bind_(-1);
  std::unique_lock lock(mutex_);
  for (int ticks_away = ticks_before_parking; !stopping_;) {
    if (program_ == Program::away && ticks_away >= ticks_before_parking) {
      watchman_parked_ = true;
      wake_watchman_.wait(lock, [&] { return stopping_ || !watchman_parked_; });
      ticks_away = 0;
    }
    wake_watchman_.wait_for(lock, tick, [&] { return stopping_; });
    ticks_away = program_ == Program::away ? ticks_away + 1 : 0;
    set_program(program_ == Program::active ? Program::quiet : Program::away);
    lock.unlock();
    wake_worker_if_needed();
    lock.lock();
  }
}

void WorkerPool::bind(Seat& seat) {
  // The program's threads are its own, and stay as it placed them.
  if (seat.is_worker && seat.bound_to != seat.core) {
    bind_(seat.core);
    const std::scoped_lock lock(mutex_);
    seat.bound_to = seat.core;
  }
}

void WorkerPool::worker_main(Worker& worker) {
  current_seat_ = &worker;
  std::unique_lock lock(mutex_);
  for (;;) {
    worker.wake.wait(lock, [&] { return stopping_ || worker.core >= 0; });
    if (stopping_) return;
    lock.unlock();
    bind(worker);
    work(worker, nullptr, true);
    lock.lock();
    give_up_core(worker);
    asleep_.push_back(&worker);
    lock.unlock();
    wake_worker_if_needed();
    lock.lock();
  }
}

bool WorkerPool::must_leave(const Seat& seat, const Wait* wait) const {
  if (regaining_count_.load(std::memory_order_relaxed) > 0 || seat.core >= cores()) return true;
  if (wait != nullptr) return wait->done();
  return seat.core == 0 && program_.load(std::memory_order_relaxed) != Program::away;
}

void WorkerPool::work(Seat& seat, const Wait* wait, bool is_searching) {
  const Wanted wanted = wait != nullptr ? wait->wanted : Wanted{};
  Job* job = is_searching ? search(seat, wait) : nullptr;
  if (is_searching && job == nullptr) return;
  Pacer pacer;
  while (!must_leave(seat, wait)) {
    if (job != nullptr &&
        ((job->priority == 0 && queues_.has_urgent()) || (wanted && !wanted(*job)))) {
      push(*std::exchange(job, nullptr));
    }
    if (job == nullptr) {
      if (wait == nullptr && queues_.runs_dry(seat.core)) pacer.before_looking();
      job = queues_.take(seat.core, wanted, wait != nullptr ? wait->in_front : Wanted{});
      if (job != nullptr && wait != nullptr && wait->in_front) wake_worker_if_needed();
    }
    if (job == nullptr) {
      ++searching_;
      job = search(seat, wait);
      if (job == nullptr) return;
      pacer.after_searching();
    }
    pacer.count_job();
    job = job->run(*job);
    if (poller_ != nullptr) poller_->poll_if_due();
  }
  if (job != nullptr) push(*job);
}

Job* WorkerPool::search(Seat& seat, const Wait* wait) {
  const Wanted wanted = wait != nullptr ? wait->wanted : Wanted{};
  auto deadline = std::chrono::steady_clock::now() + spin_time;
  Job* job = nullptr;
  for (int round = 0; job == nullptr && !must_leave(seat, wait); ++round) {
    // Looking less often lets the submitter keep its cache lines, and lets a batch build up.
    for (int i = 0; i < 16 && !shares_.any(); ++i) relax();
    if (shares_.any()) {
      shares_.help(seat.core);
      deadline = std::chrono::steady_clock::now() + spin_time;
    }
    const bool awaits = poller_ != nullptr && poller_->poll();
    job = queues_.take(seat.core, wanted);
    // Jobs that this thread may not run are a reason to hand the core to one that may.
    const bool blocks_others = wanted && round >= 4 && !queues_.empty();
    const bool keeps_watch = awaits && searching_.load(std::memory_order_relaxed) == 1;
    const auto overtime = keeps_watch ? polling_time : 0ms;
    if (blocks_others || std::chrono::steady_clock::now() > deadline + overtime) break;
    // The rank that it waits for may have to use the same core.
    if (awaits && job == nullptr) std::this_thread::yield();
  }
  --searching_;
  wake_worker_if_needed();
  return job;
}

void WorkerPool::help_until(const Wait& wait) {
  if (wait.done()) return;
  if (Seat* seat = own_seat()) {
    // Another thread, with a stack of its own, takes over from one that is deep in nested waits.
    if (has_stack_to_spare()) work(*seat, &wait, false);
    if (wait.done()) return;
    block(*seat, wait);
    return regain_core(*seat);
  }

  Seat seat{this};
  Seat* const outer = std::exchange(current_seat_, &seat);
  std::unique_lock lock(mutex_);
  seat.core = take_core(true);
  lock.unlock();
  if (seat.core >= 0) work(seat, &wait, false);
  if (!wait.done()) block(seat, wait);
  lock.lock();
  set_program(Program::active);
  give_up_core(seat);
  lock.unlock();
  current_seat_ = outer;
  wake_worker_if_needed();
}

void WorkerPool::help_while_possible(const Wait& wait) {
  const Seat& seat = *own_seat();
  while (!wait.done() && has_stack_to_spare()) {
    Job* job = queues_.take(seat.core, wait.wanted);
    if (job == nullptr) return;
    if (Job* next = job->run(*job)) push(*next);
  }
}

void WorkerPool::block(Seat& seat, const Wait& wait) {
  std::unique_lock lock(mutex_);
  if (!seat.is_worker || seat.core == 0) set_program(Program::away);
  give_up_core(seat);
  seat.blocked_on = &wait;
  blocked_.push_back(&seat);
  ++blocked_count_;
  lock.unlock();
  wake_worker_if_needed();
  lock.lock();
  const auto is_done = [&] { return wait.done(); };
  while (poller_ != nullptr && poller_->needs_this_thread() &&
         !seat.wake.wait_for(lock, spin_time, is_done)) {
    lock.unlock();
    poller_->poll();
    lock.lock();
  }
  seat.wake.wait(lock, is_done);
  std::erase(blocked_, &seat);
  --blocked_count_;
}

void WorkerPool::regain_core(Seat& seat) {
  std::unique_lock lock(mutex_);
  seat.core = take_core(!seat.is_worker);
  if (seat.core < 0) {
    regaining_.push_back(&seat);
    ++regaining_count_;
    seat.wake.wait(lock, [&] { return seat.core >= 0; });
  }
  lock.unlock();
  bind(seat);
}

void WorkerPool::notify_waiters() {
  if (blocked_count_.load() == 0) return;
  const std::scoped_lock lock(mutex_);
  for (Seat* seat : blocked_) {
    if (seat->blocked_on->done()) seat->wake.notify_one();
  }
}

}  // namespace hetra::detail
