#include "trace_file.hpp"

#include <hetra/error.hpp>
#include <hetra/roofline.hpp>
#include <hetra/runtime.hpp>

#include <fmt/core.h>

#include "trace/text.hpp"

namespace hetra::cli {
namespace {

// Empty unless this machine has such a device.
std::optional<trace::Roof> roof_here(const Config& config, const trace::Device& device, int cpus) {
  try {
    const Runtime runtime({.devices = device.id,
                           .cpus = cpus,
                           .cache_dir = config.cache_dir,
                           .alone = true,
                           .on_warning = config.on_warning});
    const DeviceInfo here = runtime.devices().front();
    if (here.name != device.name || here.compute_units != device.units) return std::nullopt;
    const Roofline roof = rooflines(runtime).front();
    return trace::Roof{roof.flops, roof.single_flops, roof.bytes};
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

// Recording measures no roofs, since that would disturb the run.
void add_roofs(const Config& config, trace::Trace& trace, TraceFile::Roofs roofs) {
  if (!trace.platform.empty() || roofs == TraceFile::Roofs::none) return;
  // Measuring takes a second, and a shorter run than this is mostly its start.
  constexpr trace::Time shortest_rated = 100'000'000;
  const bool is_long =
      !trace.slices.empty() &&
      trace.slices.back().time.end - trace.slices.front().time.start >= shortest_rated;
  for (trace::DeviceIndex index = 0; index < trace.devices.size(); ++index) {
    trace::Device& device = trace.devices[index];
    const auto needs_roof = [&](const trace::Part& part) {
      const bool is_drawn = roofs == TraceFile::Roofs::to_draw && part.flops > 0 && part.bytes > 0;
      return part.device == index &&
             (is_drawn || (is_long && part.flops + part.bytes + part.counted_flops > 0));
    };
    if (device.roof || std::ranges::none_of(trace.parts, needs_roof)) continue;
    device.roof = roof_here(config, device, trace.devices[trace.cpu].units);
  }
}

}  // namespace

TraceFile::TraceFile(const Config& config, const std::string& path, Roofs roofs)
    : trace(trace::read_trace(path)) {
  add_roofs(config, trace, roofs);
  try {
    analysis = trace::analyse(trace);
  } catch (const FileError& error) {
    throw FileError(fmt::format("{}: {}", path, error.what()));
  }
  if (trace.is_cut_off && config.on_warning) {
    config.on_warning(fmt::format("{} is cut off; it was read as far as it goes, which is {}", path,
                                  trace::count_text(analysis.tasks, "task")));
  }
}

Record TraceFile::headline(const std::string& prefix) const {
  Record fields;
  if (!trace.platform.empty()) fields = {{"simulated", true}, {"platform", trace.platform}};
  const trace::Time makespan = analysis.run.length();
  const trace::CriticalPath& path = analysis.critical_path;
  Field length = time_field("critical_path", path.length);
  length.shown +=
      fmt::format(" in {}, {} of the makespan", trace::count_text(std::ssize(path.tasks), "task"),
                  trace::percent_text(trace::part_of(path.length, makespan)));
  fields.insert(fields.end(), {{"cut_off", trace.is_cut_off, "yes: this is only a part of the run",
                                !trace.is_cut_off},
                               {"ranks", std::int64_t{trace.ranks}, "", trace.ranks == 1},
                               {"tasks", analysis.tasks},
                               time_field("makespan", makespan),
                               only_in_json(time_field("seconds", makespan)),
                               length});
  add_energy(fields, trace.energy());
  for (Field& field : fields) field.key.insert(0, prefix);
  return fields;
}

Table TraceFile::devices() const {
  Table table{"devices"};
  const bool is_any_measured = std::ranges::any_of(
      trace.power, [](const trace::Power& power) { return power.joules().has_value(); });
  for (std::size_t i = 0; i < trace.devices.size(); ++i) {
    const trace::Device& device = trace.devices[i];
    const trace::DeviceTime& time = analysis.devices[i];
    Field joules = joules_field(trace.power[i].joules());
    joules.is_only_in_json = !is_any_measured;
    table.rows.push_back(
        {{"id", device.id},
         {"kind", device.id.substr(0, device.id.find(':'))},
         {"lanes", std::int64_t{time.lanes}},
         part_field("share", time.share),
         time_field("busy", time.busy),
         part_field("utilisation", trace::part_of(time.busy, analysis.run.length() * time.lanes)),
         joules,
         name_field("name", device.name)});
  }
  return table;
}

Field time_field(std::string key, trace::Time time) {
  return {std::move(key), trace::in_seconds(time), trace::duration_text(time)};
}

Field part_field(std::string key, double part) {
  return {std::move(key), part, trace::percent_text(part)};
}

Field name_field(std::string key, const std::string& name) {
  return {std::move(key), name, trace::shortened(name, 48)};
}

Record finding_row(const trace::Finding& finding) {
  return {only_in_json({"kind", finding.kind}),
          only_in_json(time_field("at_stake", finding.at_stake)),
          {"what", finding.what},
          {"advice", finding.advice}};
}

}  // namespace hetra::cli
