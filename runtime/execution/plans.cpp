#include "execution/plans.hpp"

#include <cstring>
#include <hetra/detail/launch.hpp>
#include "core.hpp"
#include "execution/unwinding.hpp"
#include "execution/waits.hpp"
#include "ir.hpp"
#include "offload/tracing.hpp"

namespace hetra::detail {
namespace {

constexpr ClosureType workload_type{
    nullptr, [](void* closure) { static_cast<Workload*>(closure)->~Workload(); }};

}  // namespace

void add_recording(Plan& plan, const Label& label, symbolic::PortableBody& body) {
  const symbolic::Recorded recorded = runtime_call([&] {
    try {
      return symbolic::find_or_record(body, plan.fingerprinter, label.name);
    } catch (const UsageError& error) {
      misuse(label, error.what());
    }
  });
  plan.work.portable = recorded.kernel;
  plan.work.globals = recorded.globals.size();
  plan.fingerprint = recorded.fingerprint;
  for (const std::uint64_t bits : recorded.globals) {
    const ir::Type type = recorded.kernel->parameters[plan.operands.size()].type;
    Argument& argument = plan.work.arguments.emplace_back();
    argument.size = size_of(type);
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(argument.value.data(), &bits, argument.size);
    plan.operands.emplace_back();
  }
}

TaskHandle submit_locally(Core& core, const Label& label, Plan&& plan, Origin origin) {
  Task& task =
      core.submitter.draft(TaskKind::planned, label, plan.accesses.size(), sizeof(Workload));
  std::ranges::uninitialized_copy(plan.accesses, task.accesses());
  task.priority = plan.priority;
  task.runs_on = origin.runs_on;
  task.step = origin.step;
  try {
    const auto* workload = new (task.closure)
        Workload(std::move(plan), task.id(), task.label, core.devices, &core, core.mode);
    task.closure_type = &workload_type;
    if (core.tracer) core.tracer->record(traced_plan(*workload));
    if (!core.config.emit.empty()) core.coordinator.tuner().list(*workload);
  } catch (...) {
    core.submitter.abandon(task);
    throw;
  }
  return core.submitter.submit(task);
}

TaskHandle open_view_locally(Core& core, SourceLine where, const AccessRecord& access,
                             TaskRef* opened) {
  Task& task = core.submitter.draft(TaskKind::view, {"host view", where}, 1, 0);
  AccessRecord& own = *new (task.first_access) AccessRecord(access);
  if (own.mode == Mode::commute) own.mode = Mode::inout;
  task.extras();
  if (opened != nullptr) *opened = task.ref();
  TaskHandle view = core.submitter.submit(task);
  wait_for_view(task);
  return view;
}

}  // namespace hetra::detail
