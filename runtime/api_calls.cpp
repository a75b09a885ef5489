// The compiled side of the public headers.
#include <hetra/runtime.hpp>

#include <algorithm>

#include "config/validation.hpp"
#include "core.hpp"
#include "execution/running.hpp"
#include "execution/waits.hpp"
#include "graph/scope.hpp"
#include "offload/tracing.hpp"

namespace hetra {
namespace detail {
namespace {

constexpr ClosureType workload_type{
    nullptr, [](void* closure) { static_cast<Workload*>(closure)->~Workload(); }};

// `complete` finishes the draft, and may refuse it.
template <class Complete>
TaskHandle submit_or_abandon(Task& task, const Complete& complete) {
  Submitter& submitter = task.core->submitter;
  try {
    submitter.validate(task);
    complete();
  } catch (...) {
    submitter.abandon(task);
    throw;
  }
  return submitter.submit(task);
}

Task* running_task(const Core& core) {
  const Running* running = Running::in(&core);
  return running != nullptr ? running->task() : nullptr;
}

TaskRef creator(const Core& core) {
  Task* task = running_task(core);
  return task != nullptr ? task->ref() : TaskRef{};
}

Machine prepared_machine(const Config& config) {
  std::optional<SignalCatcher> catcher;
  if (!config.trace.empty()) catcher.emplace();
  return discover_machine(validated(config));
}

}  // namespace

Draft::Draft(Core& core, const Label& label, std::size_t access_count, std::size_t closure_size)
    : task_(&core.submitter.draft(TaskKind::host, label, access_count, closure_size)),
      accesses_(task_->first_access),
      closure_(task_->closure) {}

TaskHandle Draft::submit(const ClosureType& type, int priority) {
  Task& task = *std::exchange(task_, nullptr);
  task.closure_type = &type;
  task.priority = priority;
  return submit_or_abandon(task, [] {});
}

void Draft::abandon() noexcept { task_->core->submitter.abandon(*task_); }

TaskHandle submit_plan(Core& core, const Label& label, Plan&& plan) {
  Task& task =
      core.submitter.draft(TaskKind::planned, label, plan.accesses.size(), sizeof(Workload));
  std::ranges::uninitialized_copy(plan.accesses, task.accesses());
  task.priority = plan.priority;
  return submit_or_abandon(task, [&] {
    const auto* workload = new (task.closure)
        Workload(std::move(plan), task.id(), task.label, core.devices, &core, core.mode);
    task.closure_type = &workload_type;
    if (core.tracer) core.tracer->record(traced_plan(*workload));
    if (!core.config.emit.empty()) core.coordinator.tuner().list(*workload);
  });
}

TaskHandle open_host_view(Core& core, SourceLine where, const AccessRecord& access) {
  Task& task = core.submitter.draft(TaskKind::view, {"host view", where}, 1, 0);
  AccessRecord& own = *new (task.first_access) AccessRecord(access);
  if (own.mode == Mode::commute) own.mode = Mode::inout;
  task.extras();
  TaskHandle view = submit_or_abandon(task, [] {});
  wait_for_view(task);
  return view;
}

BufferRef allocate_buffer(Core& core, const BufferShape& shape, SourceLine where) {
  return core.registry->allocate(shape, where, creator(core));
}

BufferRef wrap_buffer(Core& core, const BufferShape& shape, SourceLine where) {
  BufferRef ref = core.registry->wrap(shape, where, creator(core));
  auto& buffer = static_cast<BufferState&>(*ref.buffer());
  if (shape.writable && buffer.on_devices) core.coordinator.lend(buffer.shared_from_this());
  if (Task* task = running_task(core); task != nullptr && buffer.creator != task->ref()) {
    auto& ids = scope_of(*task).wrapped_again;
    if (std::ranges::count(ids, buffer.id) == 0) ids.push_back(buffer.id);
  }
  return ref;
}

Task& TaskHandle::task() const {
  if (task_ == nullptr) throw UsageError("the future is empty");
  return *task_;
}

bool TaskHandle::ready() const {
  if (task().finished()) return true;
  task_->core->executor->note_polling();
  return false;
}

void TaskHandle::wait() const { wait_for_task(task()); }

bool TaskHandle::cancel() { return !task().claimed.exchange(true); }

void TaskHandle::close_view() noexcept {
  if (task_ != nullptr) detail::close_view(*task_);
}

void TaskHandle::drop() noexcept { task_->pool->release(*task_, -1); }

}  // namespace detail

Runtime::Runtime(const Config& config) : Runtime(config, detail::prepared_machine(config)) {}

Runtime::Runtime(const Config& config, detail::Machine&& machine)
    : core_(new detail::Core(config, std::move(machine))), checking_(config.check) {}

Runtime::~Runtime() { delete core_; }

void Runtime::wait() { detail::wait_for_all(*core_); }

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
  const auto selected = core_->devices.selected();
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
