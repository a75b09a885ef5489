#include "trace_file.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include "trace/text.hpp"

namespace hetra::cli {

TraceFile::TraceFile(const Config& config, const std::string& path)
    : trace(trace::read_trace(path)) {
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
  for (Field& field : fields) field.key.insert(0, prefix);
  return fields;
}

Table TraceFile::devices() const {
  Table table{"devices"};
  for (std::size_t i = 0; i < trace.devices.size(); ++i) {
    const trace::Device& device = trace.devices[i];
    const trace::DeviceTime& time = analysis.devices[i];
    table.rows.push_back(
        {{"id", device.id},
         {"kind", device.id.substr(0, device.id.find(':'))},
         {"lanes", std::int64_t{time.lanes}},
         part_field("share", time.share),
         time_field("busy", time.busy),
         part_field("utilisation", trace::part_of(time.busy, analysis.run.length() * time.lanes)),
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
