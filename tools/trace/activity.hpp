// A trace arranged by task and by device, which is what each part of the analysis starts from.
#pragma once

#include <vector>

#include "trace/coverage.hpp"
#include "trace/groups.hpp"
#include "trace/trace.hpp"

namespace hetra::trace {

struct Activity {
  // Throws FileError if the dependencies form a cycle.
  explicit Activity(const Trace& source);

  DeviceIndex device_of(const Slice& slice) const { return trace.lanes[slice.lane].device; }
  bool is_launch(TaskIndex task) const;
  void find_running(TaskIndex task, Coverage& running) const;  // when one of its slices runs

  // The last wait of its parent or its thread that ended before it was submitted, or none.
  std::uint32_t wait_before(TaskIndex index) const;

  const Trace& trace;
  Interval run;
  // By task. Waits at a full window, which order nothing, are left out.
  Groups slices;
  Groups parts;
  Groups children;  // and joins
  Groups task_waits;
  Groups thread_waits;         // by lane
  std::vector<Time> work;      // the time in which one of its slices ran
  std::vector<Time> released;  // when it let its successors go
  // By device.
  std::vector<int> lanes;
  std::vector<Coverage> computing;
};

// In a simulation much happens at one instant. A task that is submitted at the instant of a wait
// which takes no time precedes that wait only if the task takes no time either.
inline bool precedes_end_of(const Task& task, const Wait& wait) {
  return task.submitted < wait.time.end || task.ended <= wait.time.start;
}

}  // namespace hetra::trace
