#include "workers/dispatcher.hpp"

#include <algorithm>
#include <bit>

#include "check/checked_run.hpp"
#include "graph/epoch.hpp"
#include "graph/scope.hpp"
#include "graph/task_pool.hpp"
#include "idle_helpers.hpp"
#include "launch/demand.hpp"
#include "launch/host_call.hpp"
#include "launch/needs.hpp"
#include "launch/tracing.hpp"
#include "memory/buffer_registry.hpp"
#include "memory/exact_sums.hpp"
#include "support/running.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

void fail_with(Task& task, std::shared_ptr<Cause> cause) {
  task.failed = true;
  task.extras().own_cause = std::move(cause);
}

FailureLog& log_of(Task& task) {
  return task.parent != nullptr ? task.parent->scope->failures : task.epoch->failures;
}

const Epoch& epoch_of(const Task& task) {
  const Task* root = &task;
  while (root->parent != nullptr) root = root->parent;
  return *root->epoch;
}

// Devices got the globals as they were at submission, while the CPU reads them as it runs.
void require_same_globals(const Task& task) {
  const Submission& submission = workload_of(task).submission();
  if (submission.fingerprinter == nullptr || submission.fingerprinter() == submission.fingerprint)
    return;
  misuse(task.label,
         "a global that it reads is thread_local, or changed before the launch had ended; wait() "
         "before changing the global, "
         "or pass it as an argument");
}

// Returns whether that was the end of a buffer which the program had dropped.
bool drop_owned_buffers(const Task& task) {
  bool has_freed = false;
  for (const AccessRecord& access : task.accesses()) {
    if (!access.counted) continue;
    BufferState& buffer = state_of(access);
    if (buffer.holders.fetch_sub(1, std::memory_order_acq_rel) != 1) continue;
    buffer.registry->release(buffer);
    has_freed = true;
  }
  return has_freed;
}

// For the future's get(), which makes this memory the program's again.
void keep_wrapped_part(Task& task, BufferState& buffer, const Box3& box) {
  if (!buffer.owned() && buffer.writable && buffer.on_devices)
    task.extras().wrapped.push_back({buffer.shared_from_this(), box});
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
    if (Job* next = execute(task)) workers_.push(*next);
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
  if (task.kind == TaskKind::message) return start_message(task);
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
  const bool is_kept = wave.keeps_brief
                           ? brief_threads(task) > 0 && !workers_.has_queued_jobs()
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

// Another rank counts on it, so it is neither skipped nor cancelled.
void Dispatcher::start_message(Task& task) {
  if (!needs_staging(task)) return task.closure_type->run(task.closure);
  coordinator_.stage_on_host(task.id(), {need_of(task.accesses().front())},
                             [this, &task](std::exception_ptr error) {
                               if (error) fail(task, std::move(error));
                               task.closure_type->run(task.closure);
                             });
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
  return task.dispatcher->execute(task);
}

Job* Dispatcher::execute(Task& task) {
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
  Wave wave{.keeps_one = true, .core = workers_.current_core()};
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
    if (checking_) {
      run_checked(workload, core_);
    } else {
      std::optional<IdleHelpers> helpers;
      if (launch.shares_loops) helpers.emplace(workers_, launch.priority);
      const double start = workload.timing() != nullptr ? host_seconds() : 0;
      run_on_this_thread(workload, range);
      if (const Analysis* timing = workload.timing())
        timing->note_cpu_seconds(host_seconds() - start);
    }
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
        if (const Analysis* timing = workload.timing())
          timing->note_cpu_seconds((outcome.end - outcome.start) * threads);
        devices_.count_chunk(devices_.cpu(), cost);
        done(outcome);
      });
}

void Dispatcher::body_ended(Task& task, Wave& wave) {
  if (task.kind == TaskKind::planned && task.can_run_ahead) return count_retired_leader(task, wave);
  conclude(task, wave);
}

void Dispatcher::conclude(Task& task, Wave& wave) {
  if (task.kind == TaskKind::planned && !task.failed) {
    try {
      require_same_globals(task);
    } catch (...) {
      note_error(task, std::current_exception());
    }
  }
  if (tracer_ != nullptr) tracer_->end(task.id());
  if (task.scope == nullptr || task.scope->live.fetch_sub(1) == 1) wave.ended.push(task);
}

void Dispatcher::drain(Wave& wave) {
  while (Task* task = wave.ended.pop()) retire(*task, wave);
}

void Dispatcher::retire_scope(Task& task) {
  const std::unique_ptr<Scope> scope(std::exchange(task.scope, nullptr));
  // No wait inside the task has handed these back, so the one outside has to.
  for (const BufferRef& buffer : scope->borrowed) {
    auto& state = static_cast<BufferState&>(*buffer.buffer());
    note_use(state, epoch_of(task).number);
    keep_wrapped_part(task, state, state.box());
  }
  auto failures = scope->failures.sorted();
  // The body has dealt with what a get() threw at it, unless that also made other tasks skip.
  const auto caught = std::ranges::stable_partition(failures, [&](const auto& failure) {
    return failure->cause->caught_in != task.id() || failure->cause->has_skipped_others;
  });
  poison_.lift(caught);
  failures.erase(caught.begin(), caught.end());
  if (failures.empty()) return;
  log_of(task).adopt(task.sequence, failures);
  if (const auto cause = earliest_error(failures)) task.extras().outcome = cause;
}

// Only now, so that the children that it submitted before it threw are not skipped.
void Dispatcher::record_failure(Task& task) {
  TaskExtras& extras = task.cold_extras;
  if (!extras.outcome) extras.outcome = extras.own_cause;
  poison_.spread(task.accesses(), log_of(task).add(task.sequence, extras.own_cause));
}

void Dispatcher::retire(Task& task, Wave& wave) {
  if (task.scope != nullptr) retire_scope(task);
  if (task.failed && task.kind != TaskKind::view) [[unlikely]] {
    record_failure(task);
  }
  if (task.closure_type != nullptr && task.closure_type->destroy != nullptr) {
    task.closure_type->destroy(task.closure);
  }
  if (has_accelerators_ && !task.is_join() && task.references.load(std::memory_order_relaxed) > 1) {
    for (const AccessRecord& access : task.accesses())
      keep_wrapped_part(task, state_of(access), access.box);
  }
  if (task.replaces_sums) std::ranges::for_each(task.accesses(), forget_remainders);
  const bool has_freed = task.holds_buffers && drop_owned_buffers(task);
  if (task.kind == TaskKind::view) --task.pool->host_views;
  if (task.commutes) {
    TaskList admitted = exclusion_.release(task);
    while (Task* waiter = admitted.pop()) start(*waiter, wave);
  }

  bool notify = task.mark_finished() || has_freed;
  task.for_each_successor([&](Task& successor) {
    if (successor.pending.fetch_sub(1, std::memory_order_acq_rel) == 1) admit(successor, wave);
  });

  if (task.kind == TaskKind::planned && task.can_run_ahead) {
    for (Task* follower : task.cold_extras.followers) count_retired_leader(*follower, wave);
  }
  // A host view is not waited for, so it counts nowhere.
  Task* const parent = task.kind == TaskKind::view ? nullptr : task.parent;
  Epoch* const epoch = task.epoch;
  tasks_.release(task, wave.core);
  if (parent != nullptr) {
    const std::int64_t live = parent->scope->live.fetch_sub(1) - 1;
    if (live == 0) wave.ended.push(*parent);
    notify = notify || live == 1;
  } else if (epoch != nullptr) {
    const std::int64_t balance = epoch->balance.fetch_sub(1) - 1;
    notify = notify || (balance & notify_mask_) == 0;
  }
  if (notify) workers_.notify_waiters();
}

}  // namespace hetra::detail
