#include "trace/activity.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "trace/depth_first.hpp"
#include "trace/limits.hpp"

namespace hetra::trace {
namespace {

Interval run_of(const Trace& trace) {
  Interval run{latest_time, 0};
  const auto include = [&](Interval interval) {
    run = {std::min(run.start, interval.start), std::max(run.end, interval.end)};
  };
  for (const Task& task : trace.tasks) {
    if (!task.is_join()) include({task.submitted, task.ended});
  }
  for (const Slice& slice : trace.slices) include(slice.time);
  for (const Transfer& transfer : trace.transfers) include(transfer.time);
  return run.length() < 0 ? Interval{} : run;
}

std::vector<Time> release_times(const Trace& trace, const Groups& children) {
  const auto need = [&](TaskIndex task, std::size_t i) {
    const auto predecessors = trace.predecessors(task);
    if (i < predecessors.size()) return predecessors[i];
    i -= predecessors.size();
    return i < children[task].size() ? children[task][i] : none;
  };
  std::vector<Time> released(trace.tasks.size());
  const auto finish = [&](TaskIndex task) {
    Time time = trace.tasks[task].ended;
    for (const TaskIndex other : trace.predecessors(task)) time = std::max(time, released[other]);
    for (const TaskIndex child : children[task]) time = std::max(time, released[child]);
    released[task] = time;
  };
  in_dependency_order(trace.tasks.size(), need, finish, [&](TaskIndex task) {
    throw FileError(
        fmt::format("the dependencies form a cycle through id {}", trace.tasks[task].id));
  });
  return released;
}

}  // namespace

Activity::Activity(const Trace& source)
    : trace(source),
      run(run_of(trace)),
      slices(trace.tasks.size(), trace.slices, &Slice::task),
      parts(trace.tasks.size(), trace.parts, &Part::task),
      children(trace.tasks.size(), trace.tasks, &Task::parent),
      task_waits(trace.tasks.size(), trace.waits,
                 [](const Wait& wait) { return wait.kind == WaitKind::window ? none : wait.task; }),
      thread_waits(
          trace.lanes.size(), trace.waits,
          [](const Wait& wait) { return wait.kind == WaitKind::window ? none : wait.thread; }),
      work(trace.tasks.size()),
      released(release_times(trace, children)),
      lanes(trace.devices.size(), 1),
      computing(trace.devices.size()) {
  Coverage running;
  for (TaskIndex task = 0; task < trace.tasks.size(); ++task) {
    find_running(task, running);
    work[task] = running.length();
  }
  const auto workers = std::ranges::count(trace.lanes, Role::worker, &Lane::role);
  lanes[trace.cpu] = std::max({1, trace.devices[trace.cpu].units, static_cast<int>(workers)});
  for (const Slice& slice : trace.slices) computing[device_of(slice)].add(slice.time);
}

bool Activity::is_launch(TaskIndex task) const {
  return !slices[task].empty() && trace.slices[slices[task].front()].range != none;
}

void Activity::find_running(TaskIndex task, Coverage& running) const {
  running.clear();
  for (const std::uint32_t slice : slices[task]) running.add(trace.slices[slice].time);
}

std::uint32_t Activity::wait_before(TaskIndex index) const {
  const Task& task = trace.tasks[index];
  const auto waits = task.parent != none ? task_waits[task.parent] : thread_waits[task.thread];
  const auto later = std::ranges::partition_point(
      waits, [&](std::uint32_t wait) { return !precedes_end_of(task, trace.waits[wait]); });
  return later == waits.begin() ? none : later[-1];
}

}  // namespace hetra::trace
