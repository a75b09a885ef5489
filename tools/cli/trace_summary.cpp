#include <fmt/core.h>

#include "commands.hpp"
#include "trace/text.hpp"
#include "trace_file.hpp"

namespace hetra::cli {
namespace {

using trace::part_of;
using trace::Time;

// An amount in a nanosecond is billions in a second.
Field rate_field(std::string key, double amount, Time time) {
  const double rate = time > 0 ? amount / static_cast<double>(time) : 0;
  return {std::move(key), rate, rate > 0 ? fmt::format("{:.{}f}", rate, rate < 10 ? 2 : 0) : "-"};
}

Table kernel_table(const TraceFile& file) {
  return first_rows("kernels", file.analysis.kernels, [&](const trace::KernelTime& kernel) {
    const int lanes = file.analysis.devices[kernel.device].lanes;
    return Record{
        name_field("name", file.trace.names[kernel.name]),
        {"device", file.trace.devices[kernel.device].id},
        {"tasks", kernel.tasks},
        time_field("busy", kernel.busy),
        time_field("mean", kernel.busy / kernel.tasks),
        part_field("of_device", part_of(kernel.busy, file.analysis.run.length() * lanes)),
        rate_field("gflops_per_lane", kernel.flops, kernel.declared_busy),
        only_in_json(part_field("of_roofline", kernel.of_roofline())),
        only_in_json(
            {"cpu_code",
             std::string(trace::cpu_code_names[static_cast<std::size_t>(kernel.cpu_code)])})};
  });
}

Table link_table(const TraceFile& file) {
  std::vector<trace::LinkTime> links = file.analysis.links;
  std::ranges::stable_sort(links, std::greater{}, &trace::LinkTime::busy);
  return first_rows("links", links, [&](const trace::LinkTime& link) {
    const auto bytes = static_cast<double>(link.bytes);
    return Record{
        {"from", file.trace.devices[link.from].id},
        {"to", file.trace.devices[link.to].id},
        {"copies", link.copies},
        byte_field("bytes", link.bytes),
        only_in_json(byte_field("hidden_bytes", link.hidden_bytes)),
        part_field("hidden", bytes > 0 ? static_cast<double>(link.hidden_bytes) / bytes : 0),
        time_field("busy", link.busy),
        rate_field("gb_per_s", bytes, link.busy)};
  });
}

Table rank_table(const TraceFile& file) {
  std::int64_t number = 0;
  Table table = first_rows("by_rank", file.analysis.ranks, [&](const trace::RankTime& rank) {
    return Record{{"rank", number++},
                  time_field("busy", rank.busy),
                  {"messages_received", rank.messages_in},
                  byte_field("bytes_received", rank.bytes_in),
                  byte_field("bytes_sent", rank.bytes_out)};
  });
  table.is_only_in_json = file.trace.ranks == 1;
  return table;
}

Table path_table(const TraceFile& file) {
  const trace::CriticalPath& path = file.analysis.critical_path;
  return first_rows("on_critical_path", by_name(file.trace, path),
                    [&](const trace::NamedTime& part) {
                      return Record{name_field("name", file.trace.names[part.name]),
                                    {"tasks", part.tasks},
                                    time_field("time", part.time),
                                    part_field("of_path", part_of(part.time, path.length))};
                    });
}

Table bound_table(const TraceFile& file) {
  return first_rows("bounds", file.analysis.bounds, [&](const trace::Bound& bound) {
    return Record{{"kind", bound.kind},
                  time_field("time", bound.time),
                  part_field("of_makespan", part_of(bound.time, file.analysis.run.length())),
                  {"set_by", bound.of, bound.of.empty() ? "-" : ""}};
  });
}

Table idle_table(const TraceFile& file) {
  Table table{"idle"};
  for (std::size_t i = 0; i < file.trace.devices.size(); ++i) {
    const trace::DeviceTime& device = file.analysis.devices[i];
    Record& row = table.rows.emplace_back(Record{{"device", file.trace.devices[i].id}});
    for (std::size_t cause = 0; cause < trace::cause_names.size(); ++cause) {
      const Time idle = device.idle[cause];
      Field& field = row.emplace_back(time_field(std::string(trace::cause_names[cause]), idle));
      field.is_only_in_json = field.key == "other_ranks" && file.trace.ranks == 1;
      if (idle == 0) continue;
      const double part = part_of(idle, file.analysis.run.length() * device.lanes);
      field.shown += " (" + trace::percent_text(part) + ")";
    }
  }
  return table;
}

Table phase_table(const TraceFile& file) {
  return first_rows("phases", file.analysis.phases, [&](const trace::PhaseTime& phase) {
    return Record{name_field("name", file.trace.names[phase.name]),
                  {"count", phase.count},
                  {"tasks", phase.tasks},
                  time_field("elapsed", phase.elapsed),
                  time_field("busy", phase.busy)};
  });
}

}  // namespace

Report trace_summary(const Config& config, const TraceOptions& options) {
  const TraceFile file(config, options.file);
  if (options.other) return compared(file, TraceFile(config, *options.other));

  Record fields = file.headline();
  fields.insert(
      std::ranges::find(fields, "tasks", &Field::key),
      {name_field("program", file.trace.program), name_field("scheduler", file.trace.scheduler),
       name_field("split", file.trace.split)});
  Table findings = first_rows("findings", file.analysis.findings, finding_row);
  findings.is_prose = true;
  return {fields,
          {file.devices(), kernel_table(file), link_table(file), rank_table(file), path_table(file),
           bound_table(file), idle_table(file), phase_table(file), findings}};
}

}  // namespace hetra::cli
