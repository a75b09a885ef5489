#include "simulated/virtual_executor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stack.hpp"

namespace hetra::detail {
namespace {

// Whose job the calling thread is in. A task may itself use another simulated runtime.
thread_local const VirtualExecutor* job_owner = nullptr;

}  // namespace

VirtualExecutor::VirtualExecutor(Platform platform, std::uint64_t seed, JobHooks hooks)
    : platform_(std::move(platform)), hooks_(hooks), noise_(platform_.noise, seed, 0) {
  for (int core = 0; core < platform_.cores; ++core) free_cores_.insert(core);
}

bool VirtualExecutor::is_inside_job() const { return job_owner == this; }

void VirtualExecutor::at(double time, std::function<void()> event) {
  const std::scoped_lock lock(mutex_);
  events_.emplace(time, std::move(event));
  changed_.notify_all();
}

bool VirtualExecutor::adopts(const std::function<void()>& function, double delay) {
  at(now_ + delay, function);
  return true;
}

// The caller holds `driver_`.
bool VirtualExecutor::run_next_event(double latest) {
  std::unique_lock lock(mutex_);
  if (events_.empty() || events_.begin()->first > latest) return false;
  auto event = events_.extract(events_.begin());
  now_ = std::max(now_.load(), event.key());
  lock.unlock();
  if (watcher_) watcher_();
  event.mapped()();
  resume_waiters();
  return true;
}

void VirtualExecutor::run_on_cores(const Launch& launch, int cores,
                                   std::function<void(double)> ended) {
  enqueue({.ended = std::move(ended), .on_share = launch.on_share}, launch.demand, cores,
          launch.priority);
}

void VirtualExecutor::push(Job& job) {
  enqueue({.ended = [this, &job](double /*start*/) { run_job(job); }, .job = &job},
          hooks_.demand_of(job), 1, job.priority);
}

void VirtualExecutor::enqueue(Gang gang, const Demand& demand, int cores, int priority) {
  const std::scoped_lock lock(mutex_);
  gang.seconds = roofline_seconds(platform_.core, demand) / cores * noise_.next();
  gang.unstarted = gang.unfinished = cores;
  const int depth = gang.job != nullptr ? hooks_.depth_of(*gang.job) : 0;
  waiting_for_cores_.emplace(std::pair(priority, depth), std::make_shared<Gang>(std::move(gang)));
  fill_cores();
}

// The caller holds `mutex_`.
void VirtualExecutor::fill_cores() {
  while (!free_cores_.empty() && !waiting_for_cores_.empty()) {
    const std::shared_ptr<Gang> gang = waiting_for_cores_.begin()->second;
    std::vector<int> cores;
    for (; gang->unstarted > 0 && !free_cores_.empty(); --gang->unstarted) {
      cores.push_back(free_cores_.extract(free_cores_.begin()).value());
    }
    if (gang->unstarted == 0) waiting_for_cores_.erase(waiting_for_cores_.begin());
    if (gang->job != nullptr) hooks_.note_core(*gang->job, cores.front());
    const double start = now_ + platform_.core.latency;
    gang->start = std::min(gang->start, start);
    const double end = end_of_work(platform_.core, start, gang->seconds);
    busy_.add(start, end, static_cast<int>(cores.size()));
    events_.emplace(end, [this, gang, cores, start] {
      for (const int core : cores) {
        if (gang->on_share) gang->on_share(core, start, now_);
        --gang->unfinished;
      }
      if (gang->unfinished == 0) gang->ended(gang->start);
      // Only now, so that what this has released competes for the cores by its priority.
      const std::scoped_lock lock(mutex_);
      free_cores_.insert(cores.begin(), cores.end());
      fill_cores();
    });
    changed_.notify_all();
  }
}

void VirtualExecutor::run_job(Job& job) {
  // A task that waits for this job lends it its thread, as it would on a real machine.
  const auto host =
      std::find_if(suspended_.rbegin(), suspended_.rend(), [&](const Suspended& each) {
        return job.is_task && each.guest != nullptr && each.wait->wanted && each.wait->wanted(job);
      });
  if (host != suspended_.rend()) {
    const Suspended lender = *host;
    suspended_.erase(std::next(host).base());
    *lender.guest = &job;
    return lender.coroutine->resume();
  }
  if (idle_.empty()) idle_.push_back(&coroutines_.emplace_back());
  Coroutine* coroutine = idle_.back();
  idle_.pop_back();
  coroutine->start([this, &job, coroutine] {
    job_owner = this;
    if (Job* next = job.run(job)) push(*next);
    idle_.push_back(coroutine);
  });
}

// One that resumes can end the wait of another, or start a new wait of its own.
void VirtualExecutor::resume_waiters() {
  for (;;) {
    const auto found =
        std::ranges::find_if(suspended_, [](const Suspended& each) { return each.wait->done(); });
    if (found == suspended_.end()) return;
    Coroutine* coroutine = found->coroutine;
    suspended_.erase(found);
    coroutine->resume();
  }
}

void VirtualExecutor::help_until(const Wait& wait) {
  if (is_inside_job()) {
    while (!wait.done()) {
      Job* guest = nullptr;
      suspended_.push_back({Coroutine::current(), &wait, has_stack_to_spare() ? &guest : nullptr});
      Coroutine::current()->yield();
      if (Job* next = guest != nullptr ? guest->run(*guest) : nullptr) push(*next);
    }
    return;
  }
  for (;;) {
    {
      const std::scoped_lock driving(driver_);
      if (wait.done()) return;
      if (run_next_event(INFINITY)) continue;
    }
    // Only another thread of the program can bring more to do.
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !events_.empty() || wait.done(); });
  }
}

// An event, since a suspended job is looked at only after one.
void VirtualExecutor::notify_waiters() {
  at(now_, [] {});
}

void VirtualExecutor::note_submission() {
  const std::scoped_lock driving(driver_);
  const double later = now_ + platform_.submission;
  while (run_next_event(later)) {
  }
  now_ = std::max(now_.load(), later);
}

void VirtualExecutor::note_polling() {
  if (is_inside_job()) {
    // Looking takes a moment, in which the other jobs go on.
    std::atomic<bool> looked{false};
    at(now_ + 1e-6, [&] { looked = true; });
    return help_until({[&] { return looked.load(); }, {}});
  }
  const std::scoped_lock driving(driver_);
  run_next_event(INFINITY);
}

void VirtualExecutor::stop() {
  const std::scoped_lock driving(driver_);
  idle_.clear();
  coroutines_.clear();
  events_.clear();
}

}  // namespace hetra::detail
