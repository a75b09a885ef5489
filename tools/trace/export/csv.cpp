#include <fmt/ostream.h>

#include <ostream>

#include "trace/export/export.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

std::string csv_cell(std::string_view text) {
  // A spreadsheet would take the text for a formula.
  const bool needs_guard = text.find_first_of("=+-@\t\r") == 0;
  // One that splits at a semicolon or a tab would find a new cell there.
  if (!needs_guard && text.find_first_of(",;\"\t\r\n") == std::string_view::npos) {
    return std::string(text);
  }
  std::string cell = needs_guard ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

struct CsvRow {
  std::string_view kind;
  std::string_view name;
  Interval time;
  LaneIndex lane = none;
  DeviceIndex device = none;
  TaskIndex task = none;
  NameIndex range = none;
  DeviceIndex from = none;
  std::optional<std::uint64_t> bytes;
  std::uint32_t sender = none;
};

void write_row(std::ostream& out, const Trace& trace, CsvRow row) {
  if (row.device == none && row.lane != none) row.device = trace.lanes[row.lane].device;
  const auto device = [&](DeviceIndex index) {
    return index == none ? "" : csv_cell(trace.devices[index].id);
  };
  const Task* task = row.task == none ? nullptr : &trace.tasks[row.task];
  fmt::print(out, "{},{},{},{},{},{},{},{},{},{},{},{}\r\n", row.kind, csv_cell(row.name),
             exact_seconds(row.time.start), exact_seconds(row.time.end),
             exact_seconds(row.time.length()), device(row.device),
             row.lane == none ? "" : csv_cell(trace.lanes[row.lane].name),
             task != nullptr ? std::to_string(task->id) : "",
             task != nullptr ? status_names[static_cast<std::size_t>(task->status)] : "",
             row.range == none ? "" : csv_cell(trace.names[row.range]),
             row.sender == none ? device(row.from) : fmt::format("rank {}", row.sender),
             row.bytes ? std::to_string(*row.bytes) : "");
}

}  // namespace

void write_csv(std::ostream& out, const Trace& trace) {
  out << "kind,name,start,end,seconds,device,lane,task,status,range,from,bytes\r\n";
  const auto write = [&](const CsvRow& row) { write_row(out, trace, row); };
  const std::vector<std::string>& names = trace.names;
  std::vector<bool> has_row(trace.tasks.size());
  for (const Slice& slice : trace.slices) {
    has_row[slice.task] = true;
    write({slice.range == none ? "task" : "chunk", names[trace.tasks[slice.task].name], slice.time,
           slice.lane, none, slice.task, slice.range});
  }
  for (TaskIndex index = 0; index < trace.tasks.size(); ++index) {
    const Task& task = trace.tasks[index];
    if (has_row[index] || task.is_join()) continue;
    write({"task", names[task.name], {task.ended, task.ended}, none, none, index});
  }
  for (const Transfer& copy : trace.transfers) {
    write({copy.sender == none ? "transfer" : "message", names[copy.name], copy.time, copy.lane,
           copy.to, none, none, copy.from, copy.bytes, copy.sender});
  }
  for (const Compilation& work : trace.compilations) {
    write({"compile", names[work.name], work.time, work.lane});
  }
  for (const Eviction& eviction : trace.evictions) {
    write({.kind = "eviction",
           .name = names[eviction.name],
           .time = {eviction.time, eviction.time},
           .device = eviction.device,
           .bytes = eviction.bytes});
  }
  for (const Stall& stall : trace.stalls) {
    write({"stall", stall_names[static_cast<std::size_t>(stall.kind)], stall.time, none,
           stall.device, stall.task});
  }
  for (const Wait& wait : trace.waits) {
    write({"wait", wait_names[static_cast<std::size_t>(wait.kind)], wait.time, wait.thread, none,
           wait.task});
  }
  for (const Phase& phase : trace.phases) write({"phase", names[phase.name], phase.time});
}

}  // namespace hetra::trace
