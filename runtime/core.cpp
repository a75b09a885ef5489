#include "core.hpp"

#include <fmt/core.h>
#include <hetra/per_box.hpp>

#include "graph/scope.hpp"
#include "launch/box_groups.hpp"
#include "launch/private_atomics.hpp"
#include "ranks/blame.hpp"
#include "ranks/division.hpp"
#include "ranks/job_trace.hpp"
#include "ranks/rank_group.hpp"
#include "ranks/start_up.hpp"
#include "support/running.hpp"
#include "support/text.hpp"
#include "unobserved.hpp"
#include "unwinding.hpp"
#include "workers/traced_wait.hpp"
#include "workers/waits.hpp"
#include "workers/worker_pool.hpp"

namespace hetra::detail {
namespace {

Config as_applied(Config config, const Machine& machine) {
  config.cache_dir = machine.cache_dir;
  if (machine.transport && machine.transport->rank() > 0) {
    config.explain = false;
    config.emit.clear();
  }
  return config;
}

// Whether work with these accesses concerns this rank alone. If it also touched what the ranks
// share, it would run on some owner's private data, or leave the ranks with unequal copies.
bool are_private(std::span<const AccessRecord> accesses, const Label& label) {
  const BufferState* own = nullptr;
  const BufferState* shared = nullptr;
  for (const AccessRecord& access : accesses) {
    const BufferState& buffer = state_of(access);
    if (buffer.is_private) {
      own = &buffer;
    } else if (buffer.writable) {
      shared = &buffer;
    }
  }
  if (own == nullptr || shared == nullptr) return own != nullptr;
  misuse(label, fmt::format("{} is private to this rank, but {} is not; only the tasks of a "
                            "submit_group may have both kinds",
                            describe(*own), describe(*shared)));
}

}  // namespace

// Before anything that may throw on one rank only, since the ranks make its setting together.
std::shared_ptr<Tracer> Core::make_tracer() {
  if (config_.trace.empty()) return nullptr;
  TraceSetting setting{
      .config = config_, .cpu = number_of(devices_.cpu()), .origin = devices_.origin()};
  for (const DeviceId device : devices_.all()) {
    const DeviceInfo& info = devices_[device].info();
    setting.devices.push_back(
        {info.id(), info.name, info.compute_units, devices_[device].roof(), number_of(device)});
  }
  setting.devices_of_job = setting.devices;
  if (Transport* transport = machine_.transport.get()) {
    add_job_to(setting, *transport);
    setting.origin = common_origin(*transport, setting.origin);
    tasks_->start_ids_at(setting.first_id());
  }
  return std::make_shared<Tracer>(setting, *executor_, [this] { machine_.bind(-1); });
}

Core::Core(const Config& given, Machine found)
    : mode_{given.check, given.dry_run, given.explain || found.simulation != nullptr,
            Recipe::parse_nested(given.nested).over(Recipe::parse(given.passes))},
      config_(as_applied(given, found)),
      machine_(std::move(found)),
      tasks_(TaskPool::make(machine_.cores + machine_.spare_cores)),
      executor_(machine_.simulation ? std::move(machine_.simulation)
                                    : std::make_unique<WorkerPool>(
                                          machine_.cores + machine_.spare_cores, machine_.bind)),
      devices_(machine_, *executor_, config_.device_memory),
      tracer_(make_tracer()),
      energy_(devices_, *executor_, tracer_.get(), config_, machine_),
      coordinator_(devices_, *executor_, tracer_.get(), config_, machine_, mode_,
                   [this] { return energy_.powers(); }),
      registry_(std::make_shared<BufferRegistry>(
          this, [this](auto buffer) { coordinator_.discard(std::move(buffer)); },
          config_.dry_run || machine_.transport)),
      dispatcher_(this, *tasks_, *executor_, devices_, coordinator_, tracer_.get(), config_),
      submitter_(*tasks_, *executor_, dispatcher_, views_, *registry_, config_,
                 coordinator_.cpu_order()),
      launches_(submitter_, devices_, mode_,
                config_.emit.empty() ? nullptr : &coordinator_.tuner()),
      waits_(submitter_, dispatcher_, views_, *executor_, coordinator_, *registry_,
             mode_.checking) {
  tasks_->runtime = this;
  watch_until_exit(*this);
}

void Core::join_ranks() {
  group_ = std::make_unique<RankGroup>(
      LocalParts{submitter_, launches_, waits_, dispatcher_, coordinator_, *registry_, *executor_,
                 mode_.checking, devices_.has_accelerators()},
      *machine_.transport, config_.halos, [this] { machine_.bind(-1); });
  executor_->set_poller(group_->peers());
  dispatcher_.watch_failures([this](Cause& cause, const Task& task) {
    if (spanning_group() != nullptr) assign_blame(cause, task, group_->rank());
  });
}

Core::~Core() {
  stop_watching(*this);
  registry_->end_settling();
  waits_.close_all_views();
  const auto failures = [&] {
    const TracedWait wait(tracer_.get(), *executor_, nullptr, WaitKind::all);
    return group_ ? group_->finish() : waits_.drain();
  }();
  tasks_->runtime = nullptr;
  registry_->detach();
  // The thread that ended the last task may still be on its way out of these parts.
  coordinator_.stop(dispatcher_.chains().explanation() +
                    (group_ ? group_->overlaps().explanation() : ""));
  energy_.finish();
  if (group_ && tracer_ && !group_->peers().verdict()) merge_traces(*tracer_, group_->peers());
  executor_->stop();
  if (group_) group_->peers().take_leave();
  report_unobserved(*this, failures);
}

RankGroup* Core::begin_spanning() {
  if (!group_) return nullptr;
  submitter_.leave_room_to_caller();
  spans_ranks_ = true;
  return group_.get();
}

void Core::require_program(SourceLine where, std::string_view call, const BufferRef* buffer) const {
  if (submitter_.current_parent(call) != nullptr) {
    throw UsageError(
        fmt::format("{}: {}: all ranks call it together, so a task cannot", describe(where), call));
  }
  require_outside_group(nullptr, where, call);
  if (buffer == nullptr) return;
  const AccessRecord access{buffer->buffer(), buffer->box()};
  submitter_.validate({call, where}, {&access, 1}, nullptr);
}

void Core::require_outside_group(const Task* parent, SourceLine where,
                                 std::string_view call) const {
  if (const GroupPart* part = group_part(parent)) part->refuse(where, call);
}

Task* Core::running_task() const {
  const Running* running = Running::in(this);
  return running != nullptr ? running->task() : nullptr;
}

bool Core::is_running_task_cancelled() const {
  const Task* task = running_task();
  return task != nullptr && dispatcher_.is_cancelled(*task);
}

TaskHandle Core::submit(Task& draft) {
  const GroupPart* const part = group_part(draft.parent);
  bool is_own = false;
  try {
    submitter_.validate(draft.label, draft.accesses(), draft.parent);
    if (part != nullptr) {
      part->require_declared(draft.label, draft.accesses());
    } else if (has_private_buffers_.load(std::memory_order_relaxed) && draft.parent == nullptr) {
      is_own = are_private(draft.accesses(), draft.label);
    }
  } catch (...) {
    submitter_.abandon(draft);
    throw;
  }
  if (group_ && draft.parent == nullptr) [[unlikely]] {
    if (spanning_group() != nullptr) {
      if (is_own) return group_->submit_own(draft);
      return part != nullptr ? group_->submit_member(draft) : group_->submit(draft);
    }
    draft.step = 0;
    draft.runs_on = every_rank;
  }
  return submitter_.submit(draft);
}

TaskHandle Core::submit(const Label& label, Submission&& submission) {
  Task* const parent = submitter_.current_parent("submit");
  submitter_.validate(label, submission.accesses, parent);
  if (!config_.check) give_atomics_private_copies(submission);
  const GroupPart* const part = group_part(parent);
  if (part != nullptr) part->require_declared(label, submission.accesses);
  const bool is_own =
      part == nullptr && parent == nullptr && are_private(submission.accesses, label);
  if (submission.portions) {
    require_outside_group(parent, label.where, "on()");
    if (parent != nullptr)
      misuse(label, "a task's children stay on its rank, so on() cannot apply");
    const Call& call = submission.call;
    const std::string flaw =
        submission.portions->flaw(call.range, call.rank, group_ ? group_->ranks() : 1);
    if (!flaw.empty()) misuse(label, "on(): " + flaw);
    begin_spanning();
  }
  if (spanning_group() == nullptr || parent != nullptr)
    return launches_.submit(label, std::move(submission));
  if (!submission.portions && is_own) return group_->submit_own(label, std::move(submission));
  return part != nullptr ? group_->submit_member(label, std::move(submission))
                         : group_->submit(label, std::move(submission));
}

void Core::submit_group(const Label& label, Submission& group,
                        const std::function<void(const Box3&)>& expand) {
  Task* const parent = submitter_.current_parent("submit");
  require_outside_group(parent, label.where, "submit_group");
  submitter_.validate(label, group.accesses, parent);
  const Box3& range = group.call.range;
  if (range.empty()) return;
  const Touches touches(group, label, launches_.analyses());
  for (int d = 0; d < 3; ++d) {
    if (range.extent()[d] > 1 && !touches.separable(d))
      misuse(label, "its parts are not independent: what one writes, another touches too");
  }
  const auto expand_part = [&](const Box3& box) {
    const GroupPart part(*this, open_groups_, parent, label,
                         accesses_of_chunk(group, touches, box));
    expand(box);
  };
  if (parent != nullptr || are_private(group.accesses, label) || spanning_group() == nullptr)
    return expand_part(range);
  group_->submit_group(label, group, touches, expand_part);
}

// A box goes to the rank that owns its output, and checking follows single iterations. On the CPU
// a brief launch costs less than its place in a group.
bool Core::groups_boxes() {
  return !config_.check && devices_.has_accelerators() &&
         (spanning_group() == nullptr || submitter_.current_parent("submit") != nullptr);
}

void Core::submit(const Label& label, std::vector<Submission>&& boxes) {
  Task* const parent = submitter_.current_parent("submit");
  for (std::size_t box = 0; box < boxes.size(); ++box)
    for_box(box, [&] { submitter_.validate(label, boxes[box].accesses, parent); });
  // Not budget(), which would open every GPU.
  std::size_t least_memory = config_.device_memory > 0 ? config_.device_memory : SIZE_MAX;
  for (const DeviceInfo& device : devices_.infos()) {
    if (device.kind != DeviceKind::cpu) least_memory = std::min(least_memory, device.memory);
  }
  for (Submission& launch : grouped(std::move(boxes), label, launches_.analyses(), least_memory))
    submit(label, std::move(launch));
}

TaskHandle Core::open_view(SourceLine where, const AccessRecord& access) {
  Task* const parent = submitter_.current_parent("submit");
  require_outside_group(parent, where, "host_view");
  submitter_.validate({"host view", where}, {&access, 1}, parent);
  if (spanning_group() != nullptr && parent == nullptr && !state_of(access).is_private)
    return group_->open_view(where, access, every_rank);
  return waits_.open_view(where, access);
}

BufferRef Core::allocate(const BufferShape& shape, SourceLine where) {
  const Task* task = running_task();
  if (shape.is_private) has_private_buffers_.store(true, std::memory_order_relaxed);
  return registry_->allocate(shape, where, task != nullptr ? task->id() : 0);
}

BufferRef Core::adopt(const BufferShape& shape, std::shared_ptr<const void> owner,
                      SourceLine where) {
  const Task* task = running_task();
  return registry_->adopt(shape, std::move(owner), where, task != nullptr ? task->id() : 0);
}

BufferRef Core::wrap(const BufferShape& shape, SourceLine where) {
  Task* const task = running_task();
  BufferRef ref = registry_->wrap(shape, where, task != nullptr ? task->id() : 0);
  note_wrapping(registry_);
  BufferState& buffer = state_of(ref);
  if (shape.writable && buffer.on_devices) coordinator_.lend(buffer.shared_from_this());
  if (task != nullptr && buffer.creator != task->id()) {
    auto& ids = scope_of(*task).wrapped_again;
    if (std::ranges::count(ids, buffer.id) == 0) ids.push_back(buffer.id);
  }
  return ref;
}

void Core::wait() {
  Task* const task = submitter_.current_parent("wait");
  require_outside_group(task, {}, "wait");
  const TracedWait wait(tracer_.get(), *executor_, task, WaitKind::all);
  if (task == nullptr && spanning_group() != nullptr) return group_->wait();
  const auto failures = task != nullptr ? waits_.drain_children(*task) : waits_.drain();
  if (const auto cause = earliest_error(failures)) cause->rethrow();
}

void Core::wait_for(Task& task, std::span<std::byte> result) {
  require_outside_group(running_task(), {}, "get");
  // The member of a group is known to its own rank only.
  const bool is_shared = group_ && task.parent == nullptr && task.step != 0 &&
                         task.runs_on != no_rank && Running::in(this) == nullptr;
  if (is_shared && group_->peers().is_program_thread())
    group_->held_views().require_none_in_the_way("waiting for this future");
  waits_.await_future(task);
  if (is_shared) return group_->share_outcome(task, result);
  if (!task.uses_extras || !task.cold_extras.outcome) return;
  if (const Task* caller = running_task()) task.cold_extras.outcome->caught_in = caller->id();
  task.cold_extras.outcome->rethrow();
}

void Core::note_polling() {
  if (group_) group_->peers().poll();
  executor_->note_polling();
}

bool Core::settle(std::span<const BufferRef> wrapped) {
  if (spanning_group() != nullptr) group_->bring_home(wrapped);
  return waits_.await_users(wrapped);
}

std::vector<DeviceInfo> Core::devices() {
  const auto selected = devices_.selected();
  for (const DeviceId device : DeviceSet::first(selected.size())) devices_.budget(device);
  return {selected.begin(), selected.end()};
}

std::vector<DeviceUsage> Core::usage() {
  std::vector<DeviceUsage> usage(devices_.selected().size());
  for (std::size_t i = 0; i < usage.size(); ++i) {
    usage[i] = coordinator_.usage(static_cast<DeviceId>(i));
    static_cast<Energy&>(usage[i]) = energy_.of(static_cast<DeviceId>(i));
  }
  return usage;
}

}  // namespace hetra::detail
