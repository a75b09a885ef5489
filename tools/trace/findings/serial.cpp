#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "trace/findings/findings.hpp"
#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::string_view serial_advice =
    "Split that work into tasks on disjoint slices, or make it a parallel_for. Declare in() for "
    "what it only reads, and reduce() for a sum. If it has to be serial, give it a priority() and "
    "let other work run beside it, with no wait() between.";

// One worker has no peer to hold up, but the graph may still say that more would not help.
bool is_one_worker_alone(const Evidence& evidence) {
  return evidence.idleness.serial_loss == 0 && evidence.activity.lanes[evidence.trace().cpu] == 1;
}

// What a second worker would lose, if the plain tasks of the critical path are most of the work.
void blame_chain(const Evidence& evidence, std::vector<Time>& of_task) {
  const Trace& trace = evidence.trace();
  const CriticalPath& path = evidence.analysis.critical_path;
  Time loss = 0;
  for (std::size_t i = 0; i < path.tasks.size(); ++i) {
    const TaskIndex task = path.tasks[i];
    if (trace.tasks[task].devices != device_bit(trace.cpu)) continue;
    if (!evidence.activity.is_launch(task)) loss += of_task[task] = path.times[i] / 2;
  }
  if (loss <= evidence.bound("work") / 4) std::ranges::fill(of_task, 0);
}

}  // namespace

SerialTime::SerialTime(const Evidence& evidence) : of_task(evidence.trace().tasks.size()) {
  if (is_one_worker_alone(evidence)) {
    blame_chain(evidence, of_task);
    return;
  }
  for (const Slice& slice : evidence.trace().slices) {
    of_task[slice.task] += evidence.idleness.serial.within(slice.time);
  }
  const Time total = std::accumulate(of_task.begin(), of_task.end(), Time{0});
  for (Time& time : of_task) time = scaled(time, part_of(evidence.idleness.serial_loss, total));
}

Time SerialTime::of(const std::vector<TaskIndex>& tasks) const {
  Time total = 0;
  for (const TaskIndex task : tasks) total += of_task[task];
  return total;
}

void SerialTime::take(const std::vector<TaskIndex>& tasks) {
  for (const TaskIndex task : tasks) of_task[task] = 0;
}

Finding serial_bottleneck(const Evidence& evidence, const SerialTime& serial) {
  const Trace& trace = evidence.trace();
  Tally names;
  Time loss = 0;
  for (TaskIndex task = 0; task < trace.tasks.size(); ++task) {
    if (serial.of_task[task] == 0) continue;
    names.add(trace.tasks[task].name, serial.of_task[task]);
    loss += serial.of_task[task];
  }
  const Idleness& idleness = evidence.idleness;
  if (is_one_worker_alone(evidence)) {
    return {
        "serial_bottleneck", loss,
        fmt::format("A serial bottleneck: a chain of {} takes {}, so more workers than this one "
                    "would gain little.",
                    evidence.listed(names.longest_first()), evidence.of_run(2 * loss)),
        std::string(serial_advice)};
  }
  const Time elapsed = scaled(idleness.serial.length(), part_of(loss, idleness.serial_loss));
  return {"serial_bottleneck", loss,
          fmt::format("A serial bottleneck: for {}, little but {} could run, and the rest of the "
                      "machine waited. The critical path is {} of the makespan.",
                      evidence.of_run(elapsed), evidence.listed(names.longest_first()),
                      percent_text(part_of(evidence.bound("critical path"), evidence.makespan()))),
          std::string(serial_advice)};
}

}  // namespace hetra::trace
