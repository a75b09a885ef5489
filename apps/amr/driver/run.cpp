#include <hetra/amr/run.hpp>

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "driver/file_writer.hpp"

namespace hetra::amr {
namespace {

constexpr Index most_planned_steps = 8;

Simulation first_state(Runtime& runtime, const Case& given,
                       const std::shared_ptr<const Physics>& physics) {
  if (given.restart.empty()) return {runtime, given.settings, physics};
  return {runtime, given.settings, physics, std::filesystem::path(given.restart)};
}

void print_progress(const Simulation& simulation) {
  std::vector<Index> grids;
  for (const auto& level : simulation.levels()) grids.push_back(level.grids);
  const Progress& progress = simulation.progress();
  fmt::print(stderr, "step {}  time {:.6g}  dt {:.4g}  grids {}\n", progress.steps, progress.time,
             progress.dt, fmt::join(grids, " + "));
}

}  // namespace

Run::Run(Runtime& runtime, const Case& given, const std::shared_ptr<const Physics>& physics)
    : runtime_(runtime), case_(given), simulation_(first_state(runtime, case_, physics)) {
  if (!runtime.config().dry_run) return;
  // The steps that are planned have no true times, and no values to write.
  case_.max_step = std::min(case_.max_step, most_planned_steps);
  case_.stop_time = Case().stop_time;
  case_.plots.interval = case_.checkpoints.interval = 0;
  case_.shows_progress = false;
}

void Run::finish(const std::function<void(const Simulation&)>& after_step) {
  if (case_.max_step == Case().max_step && case_.stop_time == Case().stop_time)
    throw UsageError("a case needs max_step or stop_time, or the run would never end");
  const Progress& progress = simulation_.progress();
  const auto has_ended = [&] {
    return progress.steps >= case_.max_step || progress.time >= case_.stop_time;
  };
  auto next_line = std::chrono::steady_clock::now();
  FileWriter files(case_, runtime_);
  files.offer(simulation_, true, has_ended());
  while (!has_ended()) {
    try {
      simulation_.step(case_.stop_time);
      files.offer(simulation_, false, has_ended());
      if (after_step) after_step(simulation_);
    } catch (...) {
      files.finish();  // the last checkpoint is now worth most
      throw;
    }
    const auto now = std::chrono::steady_clock::now();
    if (!case_.shows_progress || runtime_.rank() > 0 || now < next_line) continue;
    next_line = now + std::chrono::seconds(1);
    print_progress(simulation_);
  }
  files.finish();
}

Snapshot run(Runtime& runtime, Inputs& inputs, const std::shared_ptr<const Physics>& physics,
             Gather gather) {
  const Case given(inputs);
  const auto keep_quiet = [](const std::string& /*warning*/) {};
  runtime.rank() > 0 ? check_unused(inputs, keep_quiet)
                     : check_unused(inputs, runtime.config().on_warning);
  Run own(runtime, given, physics);
  own.finish();
  Snapshot last = own.simulation().snapshot(gather).get();
  // Rates that do not depend on the state would never show it.
  runtime.together([&] {
    for (int component = 0; const std::string& name : last.components) {
      if (!std::isfinite(last.total(component++)))
        throw Error(fmt::format("{} is not finite at time {}: lower adv.cfl, or check the physics",
                                name, last.progress.time));
    }
  });
  return last;
}

}  // namespace hetra::amr
