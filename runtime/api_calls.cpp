// The compiled side of the public headers.
#include <hetra/runtime.hpp>

#include <algorithm>

#include "config/validation.hpp"
#include "core.hpp"
#include "distributed/division.hpp"
#include "distributed/launch.hpp"
#include "distributed/team.hpp"
#include "execution/plans.hpp"
#include "execution/running.hpp"
#include "execution/unwinding.hpp"
#include "execution/waits.hpp"
#include "graph/scope.hpp"

namespace hetra {
namespace detail {
namespace {

Task* running_task(const Core& core) {
  const Running* running = Running::in(&core);
  return running != nullptr ? running->task() : nullptr;
}

TaskRef creator(const Core& core) {
  Task* task = running_task(core);
  return task != nullptr ? task->ref() : TaskRef{};
}

Machine prepared_machine(const Config& config) {
  const std::shared_ptr<Transport> transport = connect(validated(config));
  std::optional<SignalCatcher> catcher;
  if (!config.trace.empty()) catcher.emplace();
  if (!transport) return discover_machine(config, share_by_launcher());
  if (!config.simulate.empty()) {
    throw UsageError("simulate: a simulation has one node, so start it without mpirun");
  }
  const NodeShare share = share_of_node(*transport, config);
  Machine machine;
  start_together(*transport, [&] { machine = discover_machine(config, share); });
  share_out_gpus(*transport, config, machine);
  machine.transport = transport;
  return machine;
}

Core* make_core(const Config& config, Machine&& machine) {
  const std::shared_ptr<Transport> transport = machine.transport;
  if (!transport) return new Core(config, std::move(machine));
  std::unique_ptr<Core> core;
  start_together(*transport, [&] { core = std::make_unique<Core>(config, std::move(machine)); });
  core->join_team();
  return core.release();
}

}  // namespace

Draft::Draft(Core& core, const Label& label, std::size_t access_count, std::size_t closure_size)
    : task_(runtime_call([&] {
        return &core.submitter.draft(TaskKind::host, label, access_count, closure_size);
      })),
      accesses_(task_->first_access),
      closure_(task_->closure) {}

TaskHandle Draft::submit(const ClosureType& type, int priority) {
  return runtime_call([&] {
    Task& task = *std::exchange(task_, nullptr);
    task.closure_type = &type;
    task.priority = priority;
    Core& core = *task.core;
    try {
      core.submitter.validate(task.label, task.accesses(), task.parent);
    } catch (...) {
      core.submitter.abandon(task);
      throw;
    }
    if (core.team && task.parent == nullptr) [[unlikely]] {
      if (core.spans_ranks()) return core.team->submit(task);
      task.step = 0;
      task.runs_on = every_rank;
    }
    return core.submitter.submit(task);
  });
}

void Draft::abandon() noexcept { task_->core->submitter.abandon(*task_); }

TaskHandle submit_plan(Core& core, const Label& label, Plan&& plan) {
  return runtime_call([&] {
    Task* const parent = core.submitter.current_parent("submit");
    core.submitter.validate(label, plan.accesses, parent);
    if (!plan.portions.empty()) {
      if (parent != nullptr)
        misuse(label, "a task's children stay on its rank, so on() cannot apply");
      const std::string flaw = flaw_in(plan.portions, plan.work.range, plan.work.rank,
                                       core.team ? core.team->ranks() : 1);
      if (!flaw.empty()) misuse(label, "on(): " + flaw);
      core.has_distributed = true;
    }
    if (core.spans_ranks() && parent == nullptr) return core.team->submit(label, std::move(plan));
    return submit_locally(core, label, std::move(plan));
  });
}

TaskHandle open_host_view(Core& core, SourceLine where, const AccessRecord& access) {
  return runtime_call([&] {
    Task* const parent = core.submitter.current_parent("submit");
    core.submitter.validate({"host view", where}, {&access, 1}, parent);
    if (core.spans_ranks() && parent == nullptr)
      return core.team->open_view(where, access, every_rank);
    return open_view_locally(core, where, access);
  });
}

CombiningLock::CombiningLock(BufferHeader& buffer) : buffer_(buffer) {
  static_cast<BufferState&>(buffer_).mutex.lock();
}

CombiningLock::~CombiningLock() { static_cast<BufferState&>(buffer_).mutex.unlock(); }

BufferRef allocate_buffer(Core& core, const BufferShape& shape, SourceLine where) {
  return runtime_call([&] { return core.registry->allocate(shape, where, creator(core)); });
}

BufferRef wrap_buffer(Core& core, const BufferShape& shape, SourceLine where) {
  return runtime_call([&] {
    BufferRef ref = core.registry->wrap(shape, where, creator(core));
    note_wrapping(core.registry);
    auto& buffer = static_cast<BufferState&>(*ref.buffer());
    if (shape.writable && buffer.on_devices) core.coordinator.lend(buffer.shared_from_this());
    if (Task* task = running_task(core); task != nullptr && buffer.creator != task->ref()) {
      auto& ids = scope_of(*task).wrapped_again;
      if (std::ranges::count(ids, buffer.id) == 0) ids.push_back(buffer.id);
    }
    return ref;
  });
}

Task& TaskHandle::task() const {
  if (task_ == nullptr) throw UsageError("the future is empty");
  return *task_;
}

bool TaskHandle::ready() const {
  return runtime_call([&] {
    if (task().finished()) return true;
    if (const auto& team = task_->core->team) team->peers().poll();
    task_->core->executor->note_polling();
    return false;
  });
}

void TaskHandle::wait(std::span<std::byte> result) const {
  runtime_call([&] { wait_for_task(task(), result); });
}

bool TaskHandle::ran_on_one_rank() const { return task().parent == nullptr && task_->runs_on >= 0; }

bool TaskHandle::cancel() { return !task().claimed.exchange(true); }

void TaskHandle::close_view() noexcept {
  if (task_ == nullptr) return;
  runtime_call([&] { detail::close_view(*task_); });
  // The view may have been in the way of an earlier attempt.
  if (std::uncaught_exceptions() > 0) settle_wrapped_memory();
}

void TaskHandle::drop() noexcept { task_->pool->release(*task_, -1); }

}  // namespace detail

Runtime::Runtime(const Config& config) : Runtime(config, detail::prepared_machine(config)) {}

Runtime::Runtime(const Config& config, detail::Machine&& machine)
    : core_(detail::make_core(config, std::move(machine))),
      needs_{config.check, core_->team != nullptr} {}

Runtime::~Runtime() {
  const detail::RuntimeCall inside;
  delete core_;
}

void Runtime::wait() {
  detail::runtime_call([&] { detail::wait_for_all(*core_); });
}

void Runtime::cancel() { core_->submitter.cancel_all(); }

bool Runtime::cancelled() const {
  const detail::Task* task = detail::running_task(*core_);
  return task != nullptr && core_->dispatcher.is_cancelled(*task);
}

Phase Runtime::phase(std::string_view name) {
  const std::shared_ptr<detail::Tracer>& tracer = core_->tracer;
  if (!tracer) return {};
  const std::uint64_t id = tracer->new_phase_id();
  tracer->record(
      detail::traced::Phase{std::string(name.substr(0, detail::longest_name)), id, true});
  return Phase({nullptr, [id, weak = std::weak_ptr(tracer)](void* /*nothing*/) {
                  if (const auto alive = weak.lock())
                    alive->record(detail::traced::Phase{.id = id});
                }});
}

double Runtime::seconds() const { return core_->devices.seconds(); }

const Config& Runtime::config() const { return core_->config; }

std::vector<DeviceInfo> Runtime::devices() const {
  const detail::RuntimeCall inside;
  const auto selected = core_->devices.selected();
  for (std::size_t i = 0; i < selected.size(); ++i) core_->devices.budget(static_cast<int>(i));
  return {selected.begin(), selected.end()};
}

std::vector<DeviceUsage> Runtime::usage() const {
  std::vector<DeviceUsage> usage(core_->devices.selected().size());
  for (std::size_t i = 0; i < usage.size(); ++i) {
    usage[i] = core_->coordinator.usage(static_cast<int>(i));
  }
  return usage;
}

std::vector<AbsentDevice> Runtime::absent_devices() const { return core_->machine.absent; }

std::vector<Tuning> Runtime::tunings() const { return core_->coordinator.tuner().reports(); }

}  // namespace hetra
