#include "core.hpp"

#include "execution/traced_wait.hpp"
#include "execution/waits.hpp"
#include "execution/worker_pool.hpp"

namespace hetra::detail {
namespace {

Config with_cache_dir(Config config, const Machine& machine) {
  config.cache_dir = machine.cache_dir;
  return config;
}

std::shared_ptr<Tracer> make_tracer(const Config& config, const Core& core) {
  if (config.trace.empty()) return nullptr;
  TraceSetting setting{.config = config, .cpu = core.devices.cpu()};
  for (int device = 0; device < core.devices.size(); ++device) {
    setting.devices.push_back({core.devices[device].info(), core.devices[device].roof()});
  }
  return std::make_shared<Tracer>(setting, *core.executor, core.devices.origin(),
                                  [&core] { core.machine.bind(-1); });
}

}  // namespace

Core::Core(const Config& given, Machine found)
    : mode{given.check, given.dry_run, given.explain || found.simulation != nullptr,
           Recipe::parse_nested(given.nested).over(Recipe::parse(given.passes))},
      config(with_cache_dir(given, found)),
      machine(std::move(found)),
      tasks(TaskPool::make(machine.cores)),
      executor(machine.simulation ? std::move(machine.simulation)
                                  : std::make_unique<WorkerPool>(machine.cores, machine.bind)),
      devices(machine, *executor),
      tracer(make_tracer(config, *this)),
      coordinator(devices, *executor, tracer.get(), config, machine, mode),
      registry(std::make_shared<BufferRegistry>(
          this, [this](auto buffer) { coordinator.discard(std::move(buffer)); }, config.dry_run)),
      dispatcher(*executor, devices, coordinator, tracer.get(), config.check, config.window),
      submitter(*this, config) {
  tasks->is_traced = tracer != nullptr;
}

Core::~Core() {
  for (Task* view : views.all()) close_view(*view);
  const auto failures = [&] {
    const TracedWait wait(*this, nullptr, WaitKind::all);
    return drain(*this);
  }();
  tasks->is_traced = false;
  registry->detach();
  // The thread that ended the last task may still be on its way out of these parts.
  coordinator.stop();
  executor->stop();

  for (const auto& failure : failures) {
    Cause& cause = *failure->cause;
    if (cause.is_cancellation || cause.observed.exchange(true)) continue;
    if (config.on_unobserved_failure) config.on_unobserved_failure(cause.error);
  }
}

}  // namespace hetra::detail
