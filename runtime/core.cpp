#include "core.hpp"

#include "distributed/job_trace.hpp"
#include "distributed/launch.hpp"
#include "distributed/team.hpp"
#include "execution/traced_wait.hpp"
#include "execution/waits.hpp"
#include "execution/worker_pool.hpp"
#include "unobserved.hpp"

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

// Before anything that may throw on one rank only, since the ranks make it together.
TraceSetting trace_setting(const Core& core) {
  TraceSetting setting{
      .config = core.config, .cpu = core.devices.cpu(), .origin = core.devices.origin()};
  for (int device = 0; device < core.devices.size(); ++device) {
    const DeviceInfo& info = core.devices[device].info();
    setting.devices.push_back(
        {info.id(), info.name, info.compute_units, core.devices[device].roof(), device});
  }
  setting.devices_of_job = setting.devices;
  if (Transport* transport = core.machine.transport.get()) {
    add_job_to(setting, *transport);
    setting.origin = common_origin(*transport, setting.origin);
    core.tasks->start_ids_at(setting.first_id());
  }
  return setting;
}

std::shared_ptr<Tracer> make_tracer(const Core& core) {
  if (core.config.trace.empty()) return nullptr;
  return std::make_shared<Tracer>(trace_setting(core), *core.executor,
                                  [&core] { core.machine.bind(-1); });
}

}  // namespace

Core::Core(const Config& given, Machine found)
    : mode{given.check, given.dry_run, given.explain || found.simulation != nullptr,
           Recipe::parse_nested(given.nested).over(Recipe::parse(given.passes))},
      config(as_applied(given, found)),
      machine(std::move(found)),
      tasks(TaskPool::make(machine.cores)),
      executor(machine.simulation ? std::move(machine.simulation)
                                  : std::make_unique<WorkerPool>(machine.cores, machine.bind)),
      devices(machine, *executor, config.device_memory),
      tracer(make_tracer(*this)),
      coordinator(devices, *executor, tracer.get(), config, machine, mode),
      registry(std::make_shared<BufferRegistry>(
          this, [this](auto buffer) { coordinator.discard(std::move(buffer)); },
          config.dry_run || machine.transport)),
      dispatcher(*executor, devices, coordinator, tracer.get(), config.check, config.window),
      submitter(*this, config) {
  tasks->is_traced = tracer != nullptr;
  watch_until_exit(*this);
}

void Core::join_team() {
  team = std::make_unique<Team>(*this, *machine.transport);
  executor->set_poller(team->peers());
  tasks->has_team = true;
}

Core::~Core() {
  stop_watching(*this);
  registry->end_settling();
  for (Task* view : views.all()) close_view(*view);
  const auto failures = [&] {
    const TracedWait wait(*this, nullptr, WaitKind::all);
    return team ? team->finish() : drain(*this);
  }();
  tasks->has_runtime = tasks->is_traced = tasks->has_team = false;
  registry->detach();
  // The thread that ended the last task may still be on its way out of these parts.
  coordinator.stop();
  if (team && tracer && !team->peers().verdict()) merge_traces(*tracer, team->peers());
  executor->stop();
  if (team) team->peers().take_leave();

  report_unobserved(*this, failures);
}

}  // namespace hetra::detail
