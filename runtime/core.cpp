#include "core.hpp"

#include "execution/waits.hpp"
#include "execution/worker_pool.hpp"

namespace hetra::detail {

Core::Core(const Config& config, Machine found)
    : mode{config.check, config.dry_run, config.explain || found.simulation != nullptr},
      on_unobserved_failure(config.on_unobserved_failure),
      machine(std::move(found)),
      tasks(TaskPool::make(machine.cores)),
      executor(machine.simulation ? std::move(machine.simulation)
                                  : std::make_unique<WorkerPool>(machine.cores, machine.bind)),
      devices(machine, *executor),
      coordinator(devices, *executor, config, machine),
      registry(std::make_shared<BufferRegistry>(
          this, [this](auto buffer) { coordinator.discard(std::move(buffer)); }, config.dry_run)),
      dispatcher(*executor, devices, coordinator, config.check, config.window),
      submitter(*this, config) {}

Core::~Core() {
  for (Task* view : views.all()) close_view(*view);
  const auto failures = drain(*this);
  registry->detach();
  // The thread that ended the last task may still be on its way out of these parts.
  coordinator.stop();
  executor->stop();

  for (const auto& failure : failures) {
    Cause& cause = *failure->cause;
    if (cause.is_cancellation || cause.observed.exchange(true)) continue;
    if (on_unobserved_failure) on_unobserved_failure(cause.error);
  }
}

}  // namespace hetra::detail
