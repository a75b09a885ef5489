#include "workers/dispatcher.hpp"

#include <algorithm>
#include <bit>

#include "check/checked_run.hpp"
#include "idle_helpers.hpp"
#include "launch/demand.hpp"
#include "launch/host_call.hpp"
#include "launch/needs.hpp"
#include "launch/stopwatch.hpp"
#include "launch/tracing.hpp"
#include "support/running.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

void fail_with(Task& task, std::shared_ptr<Cause> cause) {
  task.failed = true;
  task.extras().own_cause = std::move(cause);
}

// A variant cannot wait for the runtime, so it may run inside its own submit. Nothing has timed it,
// so its declared cost has to say that it takes a core under about 150 microseconds.
bool is_declared_brief(const Workload& workload) {
  constexpr double most_cost = 3e6;
  const Submission& submission = workload.submission();
  if (submission.form != Form::variants || !submission.cost || submission.call.cuda ||
      submission.call.opencl)
    return false;
  const double cost = workload.cost(workload.call().range);
  return cost > 1 && cost <= most_cost;
}

}  // namespace

Demand demand_of(const Job& job) {
  const auto& task = static_cast<const Task&>(job);
  if (task.kind != TaskKind::planned || workload_of(task).call().range.empty()) return {};
  try {
    return demand_of(workload_of(task), workload_of(task).call().range);
  } catch (...) {
    return {};  // running it calls the same functions, and reports what they throw
  }
}

int depth_of(const Job& job) { return static_cast<const Task&>(job).depth; }

void note_core(const Job& job, int core) {
  const auto& task = static_cast<const Task&>(job);
  if (Tracer* tracer = task.dispatcher->tracer()) tracer->start(task.id(), core);
  if (task.kind != TaskKind::planned) return;
  if (const auto& stopwatch = workload_of(task).submission().stopwatch)
    stopwatch->start(task.dispatcher->now());
}

Dispatcher::Dispatcher(const Core* core, TaskPool& tasks, Executor& workers, DeviceTable& devices,
                       Coordinator& coordinator, Tracer* tracer, const Config& config)
    : core_(core),
      tasks_(tasks),
      workers_(workers),
      devices_(devices),
      coordinator_(coordinator),
      tracer_(tracer),
      checking_(config.check),
      runs_briefly_(tracer == nullptr && config.shuffle == 0 && config.simulate.empty()),
      has_accelerators_(devices.has_accelerators()),
      notify_mask_(static_cast<std::int64_t>(
                       std::bit_floor(std::clamp<std::size_t>(config.window / 4, 1, 256))) -
                   1),
      chains_(*this, workers, devices, coordinator.shortcuts(), config) {}

void Dispatcher::fail(Task& task, std::exception_ptr error, bool is_cancellation) {
  auto cause = cause_of(std::move(error));
  cause->is_cancellation = is_cancellation;
  if (!is_cancellation) cause->task = describe(task.label);
  if (!is_cancellation && on_failure_) on_failure_(*cause, task);
  fail_with(task, std::move(cause));
}

void Dispatcher::ready(Task& task) {
  Wave wave{.keeps_brief = task.kind == TaskKind::planned};
  admit(task, wave);
  if (wave.runnable != nullptr) {
    if (Job* next = execute(task, /*is_just_submitted=*/true)) workers_.push(*next);
  }
  if (wave.ended.empty()) return;
  wave = {.ended = wave.ended, .core = workers_.current_core()};
  drain(wave);
}

void Dispatcher::end(Task& task, std::exception_ptr error) {
  if (error) note_error(task, std::move(error));
  Wave wave{.core = workers_.current_core()};
  body_ended(task, wave);
  drain(wave);
}

void Dispatcher::admit(Task& task, Wave& wave) {
  if (!task.commutes || exclusion_.acquire(task)) start(task, wave);
}

void Dispatcher::start(Task& task, Wave& wave) {
  if (task.kind == TaskKind::marker) return wave.ended.push(task);
  if (task.kind == TaskKind::view) return open_view(task);
  // Another rank counts on a message, so it is neither skipped nor cancelled.
  if (task.kind == TaskKind::message) return task.closure_type->run(task.closure);
  const bool is_launch = task.kind == TaskKind::planned;
  if (is_launch && task.uses_extras && task.cold_extras.finish_in_chain)
    return task.is_ahead() ? postpone(task, wave) : finish_chained(task, wave);
  if (task.is_ahead()) return offload(task, true);
  if (tracer_ != nullptr) tracer_->ready(task.id());
  if (!is_launch || !chains_.offer(task, wave.follows_chain)) route(task, wave);
}

void Dispatcher::start_alone(Task& launch) {
  Wave wave{.core = workers_.current_core()};
  route(launch, wave);
  drain(wave);
}

void Dispatcher::end_chain(std::span<Task* const> roots) {
  Wave wave{.follows_chain = true, .core = workers_.current_core()};
  for (Task* launch : roots) finish_chained(*launch, wave);
  drain(wave);
}

void Dispatcher::finish_chained(Task& launch, Wave& wave) {
  // It would have been skipped, had it waited.
  if (auto cause = poison_.any() ? poison_.read_by(launch.accesses()) : nullptr)
    fail_with(launch, std::move(cause));
  // A launch between two of the chain's may have left the target of a reduction on a device.
  if (!launch.failed && !launch.staged && workload_of(launch).reduced_elements() > 0 &&
      needs_staging(launch)) {
    launch.staged = true;
    return coordinator_.stage_chain_on_host(launch.id(), reduction_targets(workload_of(launch)),
                                            [this, &launch](std::exception_ptr error) {
                                              if (error) note_error(launch, std::move(error));
                                              end_chain(std::array{&launch});
                                            });
  }
  try {
    const auto finish = std::exchange(launch.cold_extras.finish_in_chain, nullptr);
    if (!launch.failed) finish();
  } catch (...) {
    note_error(launch, std::current_exception());
  }
  conclude(launch, wave);
}

void Dispatcher::route(Task& task, Wave& wave) {
  if (task.kind == TaskKind::planned && !workload_of(task).stays_with_workers() &&
      !coordinator_.waves_through(workload_of(task), needs_staging(task)))
    return offload(task, false);
  if (!needs_staging(task)) return enqueue(task, wave);
  // Staging gives up the devices' copies of an output, so from here on the task has to run.
  if (!claim(task)) return body_ended(task, wave);
  stage_on_host(task);
}

int Dispatcher::brief_threads(const Task& task) const {
  return runs_briefly_ ? threads_if_brief(workload_of(task), workers_.cores()) : 0;
}

void Dispatcher::enqueue(Task& task, Wave& wave) {
  // Workers that have jobs waiting would not come to help with a brief launch.
  const auto is_brief = [&] {
    return brief_threads(task) > 0 || (runs_briefly_ && is_declared_brief(workload_of(task)));
  };
  const bool is_kept = wave.keeps_brief
                           ? is_brief() && !workers_.has_queued_jobs()
                           : wave.keeps_one && wave.runnable == nullptr && task.priority == 0;
  if (is_kept) {
    wave.runnable = &task;
  } else {
    workers_.push(task);
  }
}

bool Dispatcher::needs_staging(const Task& task) const {
  return has_accelerators_ && std::ranges::any_of(task.accesses(), [](const AccessRecord& access) {
           return !access.weak && state_of(access).on_devices;
         });
}

void Dispatcher::stage_on_host(Task& task) {
  std::vector<Need> needs;
  try {
    if (task.kind == TaskKind::host) {
      for (const AccessRecord& access : task.accesses()) needs.push_back(need_of(access));
    } else if (const Workload& workload = workload_of(task); !workload.call().range.empty()) {
      const Box3& range = workload.call().range;
      needs = needs_of(workload, devices_[devices_.cpu()].info(), range).needs;
      for (Need& target : reduction_targets(workload)) needs.push_back(std::move(target));
    }
  } catch (...) {
    return end(task, std::current_exception());
  }
  coordinator_.stage_on_host(task.id(), std::move(needs), [this, &task](std::exception_ptr error) {
    if (error) return end(task, std::move(error));
    task.staged = true;
    workers_.push(task);
  });
}

void Dispatcher::offload(Task& task, bool comes_early) {
  const auto claim_and_note = [this, &task, comes_early] {
    if (comes_early && tracer_ != nullptr) tracer_->ready(task.id());
    if (task.is_ahead()) task.cold_extras.has_run_ahead = true;
    if (!claim(task)) return false;
    if (tracer_ != nullptr) tracer_->taken(task.id());
    if (checking_) note_start(workload_of(task));
    return true;
  };
  const auto give_back = [this, &task] {
    Wave wave{.core = workers_.current_core()};
    postpone(task, wave);
    drain(wave);
  };
  coordinator_.execute({&workload_of(task), claim_and_note,
                        [this, &task](std::exception_ptr error) { end(task, std::move(error)); },
                        [&task] { return task.is_ahead(); }, give_back,
                        [this, &task] { release_followers(task); }});
}

// It starts again once the tasks that it is ahead of have retired.
void Dispatcher::postpone(Task& task, Wave& wave) {
  task.cold_extras.is_postponed = true;
  count_retired_leader(task, wave);
}

void Dispatcher::release_followers(Task& task) {
  if (!task.can_run_ahead) return;
  Wave wave{.core = workers_.current_core()};
  for (Task* follower : task.mark_planned()) {
    if (follower->pending.fetch_sub(1, std::memory_order_acq_rel) == 1) admit(*follower, wave);
  }
  drain(wave);
}

// The task itself counts once too, when it has ended or has been postponed.
void Dispatcher::count_retired_leader(Task& follower, Wave& wave) {
  TaskExtras& extras = follower.cold_extras;
  if (--extras.unretired != 0) return;
  if (std::exchange(extras.is_postponed, false)) {
    extras.unretired = 1;
    return start(follower, wave);
  }
  // It would have been skipped, had it waited.
  if (auto cause =
          extras.has_run_ahead && poison_.any() ? poison_.read_by(follower.accesses()) : nullptr)
    fail_with(follower, std::move(cause));
  conclude(follower, wave);
}

// The thread that asked for the view reports its failure, so that goes into no log.
void Dispatcher::open_view(Task& task) {
  const auto open = [this, &task](std::exception_ptr error) {
    if (error) fail(task, std::move(error));
    task.cold_extras.view_is_open = true;
    workers_.notify_waiters();
  };
  if (task.claimed.exchange(true)) return end(task);  // its thread has given up on it
  if (auto cause = poison_.any() ? poison_.read_by(task.accesses()) : nullptr) {
    fail_with(task, std::move(cause));
  }
  if (task.failed || !needs_staging(task)) return open(nullptr);
  coordinator_.stage_on_host(task.id(), {need_of(task.accesses().front())}, open);
}

void Dispatcher::stage_message(Task& task, std::function<void()> staged) {
  if (!needs_staging(task)) return staged();
  coordinator_.stage_on_host(task.id(), {need_of(task.accesses().front())},
                             [this, &task, staged = std::move(staged)](std::exception_ptr error) {
                               if (error) fail(task, std::move(error));
                               staged();
                             });
}

void Dispatcher::fail_message(Task& task, std::exception_ptr error) {
  fail(task, std::move(error));
}

void Dispatcher::end_message(Task& task, std::shared_ptr<Cause> cause) {
  if (cause) fail_with(task, std::move(cause));
  end(task);
}

bool Dispatcher::claim(Task& task) {
  if (task.claimed.exchange(true, std::memory_order_relaxed) ||
      (is_cancelled(task) && !task.is_chore)) [[unlikely]] {
    fail(task, std::make_exception_ptr(Cancelled(describe(task.label) + " was cancelled")), true);
  } else if (poison_.any()) [[unlikely]] {
    if (auto cause = poison_.read_by(task.accesses())) fail_with(task, std::move(cause));
  }
  if (task.failed && tracer_ != nullptr) tracer_->record(traced::Skip{task.id()});
  return !task.failed;
}

void Dispatcher::note_error(Task& task, std::exception_ptr error) {
  if (tracer_ != nullptr) {
    tracer_->record(traced::Fault{task.id(), message_of(error).substr(0, longest_name)});
  }
  fail(task, std::move(error));
}

void Dispatcher::cancel_before(std::uint64_t root_sequence) { cancelled_before_ = root_sequence; }

Job* Dispatcher::run_job(Job& job) noexcept {
  Task& task = static_cast<Task&>(job);
  return task.dispatcher->execute(task, /*is_just_submitted=*/false);
}

Job* Dispatcher::execute(Task& task, bool is_just_submitted) {
  if (task.staged || claim(task)) [[likely]] {
    try {
      const Running running(core_, &task);
      if (task.kind == TaskKind::host) [[likely]] {
        if (tracer_ != nullptr) tracer_->start(task.id(), workers_.current_core());
        task.closure_type->run(task.closure);
      } else if (!run_planned(task)) {
        return nullptr;
      }
    } catch (...) {
      note_error(task, std::current_exception());
    }
  }
  Wave wave{.just_submitted = is_just_submitted ? &task : nullptr,
            .keeps_one = true,
            .core = workers_.current_core()};
  body_ended(task, wave);
  drain(wave);
  return wave.runnable;
}

// False if the workers are sharing it, and the last of them will end it.
bool Dispatcher::run_planned(Task& task) {
  const Workload& workload = workload_of(task);
  const Box3& range = workload.call().range;
  if (range.empty()) return true;
  const double cost = workload.submission().form != Form::task ? workload.cost(range) : 0;
  if (const int threads = brief_threads(task); threads > 0) {
    run_briefly(workload, workers_, threads);
    devices_.count_chunk(devices_.cpu(), cost);
    return true;
  }
  Launch launch = checking_ ? Launch{} : cpu_launch(workload, range, workers_.cores());
  if (tracer_ != nullptr) {
    if (cost > 0 || workload.submission().cost) {
      tracer_->record(traced_part(workload, devices_.cpu(), range));
    }
    if (launch.pieces == 1) {
      tracer_->start(task.id(), workers_.current_core());
    } else {
      tracer_->taken(task.id());
    }
  }
  if (launch.pieces == 1) {
    // Under --check a sequence is several launches, which may run at once.
    Stopwatch* const stopwatch = checking_ ? nullptr : workload.submission().stopwatch.get();
    if (stopwatch != nullptr) stopwatch->start(now());
    if (checking_) {
      run_checked(workload, core_);
    } else {
      std::optional<IdleHelpers> helpers;
      if (launch.shares_loops) helpers.emplace(workers_, launch.priority);
      const double start = workload.timing() != nullptr ? host_seconds() : 0;
      run_on_this_thread(workload, range);
      if (const LaunchKind* timing = workload.timing())
        timing->note_cpu_seconds(host_seconds() - start);
    }
    if (stopwatch != nullptr) stopwatch->stop(now());
    if (cost > 0) devices_.count_chunk(devices_.cpu(), cost);
    return true;
  }
  share_among_workers(workload, std::move(launch),
                      [this, &task](const Outcome& outcome) { end(task, outcome.error); });
  return false;
}

void Dispatcher::share_among_workers(const Workload& workload, Launch launch, Done done) {
  const Box3& range = workload.call().range;
  if (tracer_ != nullptr)
    trace_shares(*tracer_, launch, traced_chunk(workload, devices_.cpu(), range));
  const int threads = std::min(launch.pieces, workers_.cores());
  const double cost = workload.cost(range);
  devices_[devices_.cpu()].launch(
      std::move(launch), {}, [=, this, &workload, done = std::move(done)](const Outcome& outcome) {
        if (const LaunchKind* timing = workload.timing())
          timing->note_cpu_seconds((outcome.end - outcome.start) * threads);
        devices_.count_chunk(devices_.cpu(), cost);
        done(outcome);
      });
}

}  // namespace hetra::detail
