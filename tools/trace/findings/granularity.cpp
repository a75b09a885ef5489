#include <fmt/core.h>

#include <algorithm>

#include "trace/findings/findings.hpp"
#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::size_t many_tasks = 50;
constexpr Time fine_task = 10'000;
constexpr Time fine_for_each_worker = 1000;  // one thread has to feed them all

// A pause that is longer is not put down to the handling of a task.
constexpr Time longest_overhead = 30'000;
constexpr Time longest_launch_overhead = 200'000;

std::vector<TaskIndex> find_fine(const Activity& activity) {
  const Trace& trace = activity.trace;
  const Time limit = std::max(fine_task, fine_for_each_worker * activity.lanes[trace.cpu]);
  std::vector<TaskIndex> fine;
  for (TaskIndex task = 0; task < trace.tasks.size(); ++task) {
    if (activity.slices[task].empty()) continue;
    // A parent that does little but submit is as fine as what it does for each child.
    const Time own = activity.work[task] - fine_task * std::ssize(activity.children[task]);
    if (own < limit) fine.push_back(task);
  }
  return fine;
}

// The times in which these tasks are submitted and run in quick succession.
Coverage bursts_of(const Activity& activity, const std::vector<TaskIndex>& tasks) {
  const Trace& trace = activity.trace;
  std::vector<Interval> reaches;
  const auto add = [&](Interval interval) {
    Interval* last = reaches.empty() ? nullptr : &reaches.back();
    if (last != nullptr && interval.start >= last->start && interval.start <= last->end) {
      last->end = std::max(last->end, interval.end);
    } else {
      reaches.push_back(interval);
    }
  };
  const auto reach_of = [&](TaskIndex task) {
    return activity.parts[task].empty() ? longest_overhead : longest_launch_overhead;
  };
  for (const TaskIndex task : tasks) {
    add({trace.tasks[task].submitted, trace.tasks[task].submitted + reach_of(task)});
  }
  for (const TaskIndex task : tasks) {
    for (const std::uint32_t slice : activity.slices[task]) {
      add({trace.slices[slice].time.start, trace.slices[slice].time.end + reach_of(task)});
    }
  }
  return Coverage(std::move(reaches));
}

// What the busiest device did not compute in the bursts, as far as no other cause explains it.
Time overhead_of(const Evidence& evidence, const std::vector<TaskIndex>& fine) {
  const Activity& activity = evidence.activity;
  const Trace& trace = evidence.trace();
  std::vector<bool> only_submits(trace.tasks.size());
  for (const TaskIndex task : fine) only_submits[task] = !activity.children[task].empty();

  const Coverage bursts = bursts_of(activity, fine);
  std::vector<Time> busy(trace.devices.size());
  std::vector<Time> busy_in_bursts(trace.devices.size());
  for (const Slice& slice : trace.slices) {
    if (only_submits[slice.task]) continue;
    busy[activity.device_of(slice)] += slice.time.length();
    busy_in_bursts[activity.device_of(slice)] += bursts.within(slice.time);
  }
  Time bound = 0;
  const CriticalPath& path = evidence.analysis.critical_path;
  for (std::size_t i = 0; i < path.tasks.size(); ++i) {
    if (!only_submits[path.tasks[i]]) bound += path.times[i];
  }
  Time useful = 0;
  for (DeviceIndex device = 0; device < busy.size(); ++device) {
    bound = std::max(bound, busy[device] / activity.lanes[device]);
    useful = std::max(useful, busy_in_bursts[device] / activity.lanes[device]);
  }
  const Time unexplained =
      evidence.makespan() - bound - evidence.lost(Cause::data) - evidence.lost(Cause::compilation);
  return std::min(bursts.within(activity.run) - useful, unexplained);
}

}  // namespace

Finding fine_tasks(const Evidence& evidence, SerialTime& serial) {
  const Activity& activity = evidence.activity;
  const std::vector<TaskIndex> fine = find_fine(activity);
  if (fine.size() < many_tasks) return {};
  const Time overhead = overhead_of(evidence, fine);
  if (!evidence.matters(overhead)) return {};

  Tally names;
  std::vector<Time> times;
  for (const TaskIndex task : fine) {
    names.add(evidence.trace().tasks[task].name, 1);
    times.push_back(activity.work[task]);
  }
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  Finding finding{
      "fine_tasks", overhead,
      fmt::format("Tasks are too fine: {} of them ({}) typically run for {}, and submitting and "
                  "scheduling them costs {}.",
                  fine.size(), evidence.listed(names.longest_first()), duration_text(*middle),
                  evidence.of_run(overhead)),
      "Merge them into tasks of 100 us or more: take larger blocks, give one task a vector of "
      "accesses, or make the loop one parallel_for."};

  // Where handling a chain costs much beside running it, its tasks are the first thing to change.
  const Time chained = serial.of(fine);
  if (evidence.matters(chained) && overhead >= chained / 4) {
    serial.take(fine);
    finding.at_stake = std::min(overhead + chained, evidence.makespan());
    finding.what += fmt::format(" They also run one after another, which costs {} more.",
                                duration_text(finding.at_stake - overhead));
  }
  return finding;
}

}  // namespace hetra::trace
