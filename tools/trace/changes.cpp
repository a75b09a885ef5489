#include "trace/changes.hpp"

#include <algorithm>

namespace hetra::trace {
namespace {

class ChangeList {
 public:
  explicit ChangeList(const Activity& activity) : run_(activity.run) {
    changes_.reserve(2 * activity.trace.slices.size() + 4 * activity.trace.tasks.size());
  }

  void add(Interval interval, State state, std::uint32_t subject = none) {
    interval = {std::max(interval.start, run_.start), std::min(interval.end, run_.end)};
    if (interval.length() <= 0) return;
    changes_.push_back({interval.start, subject, state, 1});
    changes_.push_back({interval.end, subject, state, -1});
  }

  std::vector<Change> sorted() && {
    std::ranges::stable_sort(changes_, {}, [](const Change& change) { return change.time; });
    return std::move(changes_);
  }

 private:
  Interval run_;
  std::vector<Change> changes_;
};

void add_ready_times(const Activity& activity, ChangeList& changes) {
  const Trace& trace = activity.trace;
  const Groups stalls(trace.tasks.size(), trace.stalls, &Stall::task);
  const Groups waits(trace.tasks.size(), trace.waits, &Wait::task);
  std::vector<Interval> occupied;
  for (TaskIndex index = 0; index < trace.tasks.size(); ++index) {
    const Task& task = trace.tasks[index];
    // What an unfinished task was doing is not known.
    if (task.is_join() || task.status == Status::unfinished) continue;
    occupied.clear();
    for (const auto slice : activity.slices[index]) occupied.push_back(trace.slices[slice].time);
    for (const auto stall : stalls[index]) occupied.push_back(trace.stalls[stall].time);
    for (const auto wait : waits[index]) occupied.push_back(trace.waits[wait].time);
    std::ranges::sort(occupied, {}, &Interval::start);
    Time from = task.ready;
    for (const Interval interval : occupied) {
      changes.add({from, std::min(interval.start, task.ended)}, State::ready, index);
      from = std::max(from, interval.end);
    }
    changes.add({from, task.ended}, State::ready, index);
  }
}

// A child is left out: it depends on the part of its parent that comes before it.
void add_submissions(const Activity& activity, ChangeList& changes) {
  const Trace& trace = activity.trace;
  std::vector<Interval> lives;
  for (TaskIndex index = 0; index < trace.tasks.size(); ++index) {
    const Task& task = trace.tasks[index];
    if (task.is_join()) continue;
    lives.push_back({task.submitted, task.ended});
    if (task.parent != none) continue;
    const std::uint32_t wait = activity.wait_before(index);
    Time possible = wait == none ? 0 : trace.waits[wait].time.end;
    for (const TaskIndex other : trace.predecessors(index)) {
      possible = std::max(possible, activity.released[other]);
    }
    changes.add({possible, task.submitted}, State::submittable, index);
  }
  const Coverage live(std::move(lives));
  for (const Interval interval : live.intervals()) changes.add(interval, State::live);
}

}  // namespace

std::vector<Change> changes_of(const Activity& activity) {
  const Trace& trace = activity.trace;
  ChangeList changes(activity);
  for (std::uint32_t i = 0; i < trace.slices.size(); ++i) {
    changes.add(trace.slices[i].time, State::running, i);
  }
  for (std::uint32_t i = 0; i < trace.stalls.size(); ++i) {
    changes.add(trace.stalls[i].time, State::stalled, i);
  }
  for (const Transfer& transfer : trace.transfers) changes.add(transfer.time, State::copying);
  for (const Compilation& work : trace.compilations) changes.add(work.time, State::compiling);
  for (const Wait& wait : trace.waits) {
    if (wait.thread == none) continue;
    changes.add(wait.time, State::program_waits, wait.thread);
    if (wait.kind == WaitKind::window) changes.add(wait.time, State::window_full);
  }
  add_ready_times(activity, changes);
  add_submissions(activity, changes);
  return std::move(changes).sorted();
}

}  // namespace hetra::trace
