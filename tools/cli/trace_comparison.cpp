// What changed from one trace to another.
#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "trace/text.hpp"
#include "trace_file.hpp"

namespace hetra::cli {
namespace {

using trace::Time;

// A name, and the device that it is on or an empty one.
using Subject = std::pair<std::string, std::string>;

struct Amount {
  Time time = 0;
  std::uint64_t count = 0;  // tasks, or a link's bytes
};

using Amounts = std::map<Subject, Amount>;

struct Aspect {
  std::string key;
  std::string count_key;  // empty if it counts nothing
  bool is_by_device = false;
  void (*gather)(const TraceFile&, Amounts&) = nullptr;
};

void gather_bounds(const TraceFile& file, Amounts& amounts) {
  for (const trace::Bound& bound : file.analysis.bounds) amounts[{bound.kind, ""}] = {bound.time};
}

void gather_kernels(const TraceFile& file, Amounts& amounts) {
  for (const trace::KernelTime& kernel : file.analysis.kernels) {
    amounts[{file.trace.names[kernel.name], file.trace.devices[kernel.device].id}] = {
        kernel.busy, static_cast<std::uint64_t>(kernel.tasks)};
  }
}

void gather_devices(const TraceFile& file, Amounts& amounts) {
  for (std::size_t i = 0; i < file.trace.devices.size(); ++i) {
    const trace::DeviceTime& device = file.analysis.devices[i];
    amounts[{file.trace.devices[i].id, ""}] = {device.busy,
                                               static_cast<std::uint64_t>(device.lanes)};
  }
}

void gather_links(const TraceFile& file, Amounts& amounts) {
  for (const trace::LinkTime& link : file.analysis.links) {
    amounts[{link_name(file.trace, link.from, link.to), ""}] = {link.busy, link.bytes};
  }
}

void gather_idle(const TraceFile& file, Amounts& amounts) {
  for (std::size_t i = 0; i < file.trace.devices.size(); ++i) {
    for (std::size_t cause = 0; cause < trace::cause_names.size(); ++cause) {
      amounts[{std::string(trace::cause_names[cause]), file.trace.devices[i].id}] = {
          file.analysis.devices[i].idle[cause]};
    }
  }
}

void gather_phases(const TraceFile& file, Amounts& amounts) {
  for (const trace::PhaseTime& phase : file.analysis.phases) {
    amounts[{file.trace.names[phase.name], ""}] = {phase.elapsed,
                                                   static_cast<std::uint64_t>(phase.tasks)};
  }
}

Field change_field(std::string key, Time before, Time after) {
  Field field = time_field(std::move(key), after - before);
  if (after > before) field.shown = fmt::format("+{}", field.shown);
  if (before > 0 && after != before) {
    field.shown += fmt::format(" ({:+.1f}%)", 100 * trace::part_of(after - before, before));
  }
  return field;
}

Table changes_in(const Aspect& aspect, const TraceFile& first, const TraceFile& second) {
  struct Pair {
    const Subject* subject;
    Amount before;
    Amount after;
  };
  Amounts before;
  Amounts after;
  aspect.gather(first, before);
  aspect.gather(second, after);
  for (const auto& [subject, amount] : after) before.try_emplace(subject);
  std::vector<Pair> pairs;
  for (const auto& [subject, old] : before) {
    const auto found = after.find(subject);
    const Amount now = found == after.end() ? Amount{} : found->second;
    if (now.time != old.time || now.count != old.count) pairs.push_back({&subject, old, now});
  }
  std::ranges::stable_sort(pairs, std::greater{}, [](const Pair& pair) {
    return std::abs(pair.after.time - pair.before.time);
  });

  const auto count_field = [&](const std::string& when, std::uint64_t count) {
    const std::string key = aspect.count_key + when;
    return aspect.count_key == "bytes" ? byte_field(key, count)
                                       : Field{key, static_cast<std::int64_t>(count)};
  };
  return first_rows(aspect.key, pairs, [&](const Pair& pair) {
    Record row{name_field("name", pair.subject->first)};
    if (aspect.is_by_device) row.push_back({"device", pair.subject->second});
    row.insert(row.end(),
               {time_field("before", pair.before.time), time_field("after", pair.after.time),
                change_field("change", pair.before.time, pair.after.time)});
    if (!aspect.count_key.empty()) {
      row.insert(row.end(), {count_field("_before", pair.before.count),
                             count_field("_after", pair.after.count)});
    }
    return row;
  });
}

Table changed_findings(const TraceFile& first, const TraceFile& second) {
  Table table{.key = "findings", .is_prose = true};
  const auto has = [](const TraceFile& file, const trace::Finding& finding) {
    return std::ranges::count(file.analysis.findings, finding.kind, &trace::Finding::kind) > 0;
  };
  const auto add = [&](const trace::Finding& finding, const std::string& change) {
    Record& row = table.rows.emplace_back(finding_row(finding));
    std::ranges::find(row, "what", &Field::key)->shown =
        fmt::format("({}) {}", change, finding.what);
    std::ranges::find(row, "advice", &Field::key)->is_only_in_json = change == "gone";
    row.push_back(only_in_json({"change", change}));
  };
  for (const trace::Finding& finding : first.analysis.findings) {
    if (!has(second, finding)) add(finding, "gone");
  }
  for (const trace::Finding& finding : second.analysis.findings) {
    add(finding, has(first, finding) ? "stays" : "new");
  }
  return table;
}

}  // namespace

Report compared(const TraceFile& before, const TraceFile& after) {
  Report report{before.headline()};
  std::ranges::move(after.headline("other_"), std::back_inserter(report.fields));
  report.fields.push_back(
      change_field("makespan_change", before.analysis.run.length(), after.analysis.run.length()));
  report.tables.emplace_back(before.devices()).is_only_in_json = true;
  const std::vector<Aspect> aspects{{"bound_changes", "", false, gather_bounds},
                                    {"kernel_changes", "tasks", true, gather_kernels},
                                    {"device_changes", "lanes", false, gather_devices},
                                    {"link_changes", "bytes", false, gather_links},
                                    {"idle_changes", "", true, gather_idle},
                                    {"phase_changes", "tasks", false, gather_phases}};
  for (const Aspect& aspect : aspects) report.tables.push_back(changes_in(aspect, before, after));
  report.tables.push_back(changed_findings(before, after));
  return report;
}

}  // namespace hetra::cli
