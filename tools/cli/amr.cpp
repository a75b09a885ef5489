#include <hetra/runtime.hpp>

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <cstdio>

#include "amr/problems/accuracy.hpp"
#include "commands.hpp"
#include "files.hpp"
#include "ranks.hpp"
#include "run_report.hpp"
#include "runs/amr.hpp"
#include "trace/text.hpp"

namespace hetra::cli {
namespace {

// A line for the first step, and then one a second at most.
auto progress_printer() {
  return [due = std::chrono::steady_clock::now()](const amr::Simulation& simulation) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (now < due) return;
    due = now + std::chrono::seconds(1);
    std::vector<Index> grids;
    for (const auto& level : simulation.levels()) grids.push_back(level.grids);
    const amr::Progress& progress = simulation.progress();
    fmt::print(stderr, "step {}  time {:.6g}  dt {:.4g}  grids {}\n", progress.steps, progress.time,
               progress.dt, fmt::join(grids, " + "));
  };
}

Table levels_table(const amr::Snapshot& snapshot) {
  Table table{"levels"};
  for (const amr::Snapshot::Level& level : snapshot.levels) {
    std::int64_t cells = 0;
    for (const auto& grid : level.grids) cells += grid.cells.size();
    table.rows.push_back(
        {{"level", std::ssize(table.rows)}, {"grids", std::ssize(level.grids)}, {"cells", cells}});
  }
  return table;
}

Field figure(std::string key, double value, int digits) {
  return {std::move(key), value, fmt::format("{:.{}g}", value, digits)};
}

amr::Case case_of(const Config& config, const AmrOptions& options) {
  amr::Case given({options.inputs, options.overrides}, options.dimensions);
  given.settings.is_synchronous = options.is_synchronous;
  given.gathers_result = options.picture.has_value();
  const std::optional<std::string> restart =
      given.restart.empty() ? std::nullopt : std::optional(given.restart);
  require_own_files(config, {options.inputs, restart}, {{"--png", options.picture}});
  if (options.picture &&
      !std::filesystem::exists(std::filesystem::absolute(*options.picture).parent_path())) {
    throw FileError(fmt::format("--png: the folder of {} does not exist", *options.picture));
  }
  for (const std::string& warning : given.warnings) config.on_warning(trace::printable(warning));
  return given;
}

}  // namespace

Report run_amr(const Config& config, const AmrOptions& options) {
  std::optional<amr::Case> read;
  before_runtime(config, [&] { read = case_of(config, options); });
  amr::Case& given = read.value();
  Runtime runtime(config);
  std::optional<amr::Outcome> outcome;
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    outcome = given.shows_progress && runtime.rank() == 0
                  ? run_case(runtime, given, progress_printer())
                  : run_case(runtime, given);
    // Repetitions would write the same again.
    given.plots.interval = given.checkpoints.interval = 0;
    given.shows_progress = false;
    return outcome->steps;
  });
  const amr::Snapshot& last = outcome->last;
  runtime.together([&] {
    if (options.picture && runtime.rank() == 0) write_picture(*options.picture, last);
  });

  const amr::Accuracy accuracy(last, &runtime);
  const double seconds = measure::typical(samples).seconds;
  double updates = 0;
  for (const measure::Part& part : samples.back().parts) updates += part.work;
  const double rate = updates > 0 ? updates / seconds : 0;
  Record fields{{"inputs", options.inputs},
                {"dimensions", std::int64_t{last.domain.dimensions}},
                {"steps", last.progress.steps},
                figure("time", last.progress.time, 6),
                {"cell_updates", last.progress.cell_updates},
                figure("mass", accuracy.mass, 15),
                figure("mass_drift", accuracy.mass_drift, 2),
                figure("centroid_x", accuracy.centroid[0], 4),
                figure("centroid_y", accuracy.centroid[1], 4)};
  if (accuracy.l1_error) {
    fields.push_back(figure("l1_error", *accuracy.l1_error, 3));
    fields.push_back(figure("max_error", *accuracy.max_error, 3));
  }
  fields.push_back(figure("setup_seconds", outcome->setup_seconds, 4));
  fields.push_back(seconds_field(seconds));
  fields.push_back({"updates_per_second", rate, fmt::format("{:.1f} million", rate / 1e6)});
  return with_devices(
      runtime, samples,
      {std::move(fields),
       {levels_table(last)},
       std::isfinite(accuracy.mass) ? "" : "the solution is not finite: lower adv.cfl"});
}

}  // namespace hetra::cli
