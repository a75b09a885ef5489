#include <hetra/runtime.hpp>

#include <fmt/format.h>

#include <cmath>

#include "amr/problems/accuracy.hpp"
#include "commands.hpp"
#include "files.hpp"
#include "ranks.hpp"
#include "run_report.hpp"
#include "runs/amr.hpp"
#include "trace/text.hpp"

namespace hetra::cli {
namespace {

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

amr::Example case_of(const Config& config, const AmrOptions& options) {
  amr::Example given(amr::Inputs(options.inputs, options.overrides), options.dimensions);
  given.settings.is_synchronous = options.is_synchronous;
  if (config.as_rank && options.picture) throw UsageError("--png: --as-rank has no values to draw");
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
  std::optional<amr::Example> read;
  before_runtime(config, [&] { read = case_of(config, options); });
  amr::Example& given = read.value();
  Runtime runtime(config);
  std::optional<amr::Outcome> outcome;
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    outcome =
        run_case(runtime, given, options.picture ? amr::Gather::on_first : amr::Gather::on_owner);
    // Repetitions would write the same again.
    given.plots.interval = given.checkpoints.interval = 0;
    given.shows_progress = false;
    return outcome->steps;
  });
  const amr::Snapshot& last = outcome->last;
  Record fields{{"inputs", options.inputs},
                {"dimensions", std::int64_t{last.domain.dimensions}},
                {"steps", last.progress.steps},
                {"cell_updates", last.progress.cell_updates}};
  if (config.as_rank) return with_devices(runtime, samples, {std::move(fields)});
  runtime.together([&] {
    if (options.picture && runtime.rank() == 0) write_picture(*options.picture, last);
  });

  const amr::Accuracy accuracy(given, last, &runtime);
  const double seconds = measure::typical(samples).seconds;
  double updates = 0;
  for (const measure::Part& part : samples.back().parts) updates += part.work;
  const double rate = updates > 0 ? updates / seconds : 0;
  fields.push_back(figure("time", last.progress.time, 6));
  fields.push_back(figure("mass", accuracy.mass, 15));
  fields.push_back(figure("mass_drift", accuracy.mass_drift, 2));
  if (given.gas) {
    fields.push_back(figure("energy", accuracy.energy, 15));
    fields.push_back(figure("energy_drift", accuracy.energy_drift, 2));
    fields.push_back(figure("min_density", accuracy.least_density, 4));
    fields.push_back(figure("min_pressure", accuracy.least_pressure, 4));
  } else {
    fields.push_back(figure("centroid_x", accuracy.centroid[0], 4));
    fields.push_back(figure("centroid_y", accuracy.centroid[1], 4));
  }
  if (accuracy.l1_error) {
    fields.push_back(figure("l1_error", *accuracy.l1_error, 3));
    fields.push_back(figure("max_error", *accuracy.max_error, 3));
  }
  fields.push_back(figure("setup_seconds", outcome->setup_seconds, 4));
  fields.push_back(seconds_field(seconds));
  fields.push_back({"updates_per_second", rate, fmt::format("{:.1f} million", rate / 1e6)});
  const char* failure = "";
  if (accuracy.least_density <= 0 || accuracy.least_pressure <= 0)
    failure = "the density or the pressure is not positive: lower adv.cfl";
  if (!std::isfinite(accuracy.mass)) failure = "the solution is not finite: lower adv.cfl";
  return with_devices(runtime, samples, {std::move(fields), {levels_table(last)}, failure});
}

}  // namespace hetra::cli
