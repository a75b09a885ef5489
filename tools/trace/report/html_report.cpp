#include "trace/report/html_report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ostream>

#include "trace/report/blocks.hpp"
#include "trace/report/digest.hpp"

namespace hetra::trace {
namespace report {
namespace {

using enum Coding;

constexpr char page_bytes[] = {
#include "report_page.inc"
};

void write_marks(std::ostream& out, const std::vector<Track>& tracks) {
  Column start(deltas), length(values), style(values), item(deltas), name(values);
  for (const Track& track : tracks) {
    for (const Mark& mark : track.marks) {
      start.add(mark.time.start);
      length.add(mark.time.length());
      style.add(static_cast<std::int64_t>(mark.style));
      item.add(mark.item);
      name.add(page_index(mark.name));
    }
  }
  start.write(out, "marks.start");
  length.write(out, "marks.length");
  style.write(out, "marks.style");
  item.write(out, "marks.item");
  name.write(out, "marks.name");
}

void write_tasks(std::ostream& out, const Trace& trace) {
  const std::vector<Task>& tasks = trace.tasks;
  write_column(out, "tasks.id", deltas, tasks, &Task::id);
  write_column(out, "tasks.name", deltas, tasks, [](const Task& t) { return page_index(t.name); });
  write_column(out, "tasks.parent", deltas, tasks,
               [](const Task& task) { return page_index(task.parent); });
  write_column(out, "tasks.status", values, tasks, &Task::status);
  write_column(out, "tasks.submitted", deltas, tasks, &Task::submitted);
  write_column(out, "tasks.ready", deltas, tasks, &Task::ready);
  write_column(out, "tasks.firstEdge", deltas, trace.first_edge);
  write_column(out, "edges", deltas, trace.edges);

  std::vector<std::string> errors;
  errors.reserve(trace.failures.size());
  for (const Failure& failure : trace.failures) errors.push_back(failure.error);
  write_column(out, "failures.task", deltas, trace.failures, &Failure::task);
  write_json_block(out, "failures.error", strings_json(errors));
}

// What the marks and the tasks refer to.
void write_events(std::ostream& out, const Trace& trace) {
  write_column(out, "transfers.from", values, trace.transfers, &Transfer::from);
  write_column(out, "transfers.to", values, trace.transfers, &Transfer::to);
  write_column(out, "transfers.sender", values, trace.transfers,
               [](const Transfer& transfer) { return page_index(transfer.sender); });
  write_column(out, "transfers.bytes", values, trace.transfers, &Transfer::bytes);
  write_column(out, "evictions.bytes", values, trace.evictions, &Eviction::bytes);
  write_column(out, "waits.kind", values, trace.waits, &Wait::kind);
  write_column(out, "waits.awaited", deltas, trace.waits,
               [](const Wait& wait) { return page_index(wait.awaited); });
  write_column(out, "stalls.task", deltas, trace.stalls,
               [](const Stall& stall) { return page_index(stall.task); });
  write_column(out, "stalls.kind", values, trace.stalls, &Stall::kind);
  write_column(out, "stalls.length", values, trace.stalls,
               [](const Stall& stall) { return stall.time.length(); });
}

void write_counter(std::ostream& out, const std::string& name, const std::vector<Sample>& samples,
                   double scale = 1) {
  write_column(out, name + ".time", deltas, samples, &Sample::time);
  write_column(out, name + ".value", deltas, samples,
               [=](const Sample& sample) { return std::llround(scale * sample.value); });
}

void write_data(std::ostream& out, const Trace& trace, const Analysis& analysis) {
  const Legend legend = make_legend(trace, analysis);
  const std::vector<Track> tracks = make_tracks(trace, analysis, legend);
  const Splits splits = find_splits(trace, analysis);
  write_json_block(out, "digest", digest_json(trace, analysis, legend, tracks, splits));
  write_json_block(out, "names", strings_json(trace.names));
  write_marks(out, tracks);
  write_tasks(out, trace);
  write_column(out, "criticalPath", deltas, analysis.critical_path.tasks);
  write_events(out, trace);
  write_counter(out, "ready", trace.ready_tasks);
  for (int device = 0; const std::vector<Sample>& samples : trace.memory) {
    write_counter(out, fmt::format("memory.{}", device++), samples);
  }
  for (int device = 0; const Power& power : trace.power)
    write_counter(out, fmt::format("milliwatts.{}", device++), power.watts, 1e3);
  for (int place = 0; const Split& split : splits.busiest) {
    write_column(out, fmt::format("splits.{}", place++), values, split.shares,
                 [](double share) { return std::llround(share * 1e6); });
  }
}

}  // namespace
}  // namespace report

void write_html_report(std::ostream& out, const Trace& trace, const Analysis& analysis) {
  const std::string_view page(report::page_bytes, sizeof report::page_bytes);
  const std::size_t end_of_body = page.rfind("</body>");
  out << page.substr(0, end_of_body);
  report::write_data(out, trace, analysis);
  out << page.substr(end_of_body);
}

}  // namespace hetra::trace
