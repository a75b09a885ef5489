#include <algorithm>

#include "trace/text.hpp"
#include "trace/totals.hpp"

namespace hetra::trace {
namespace {

void raise_to(Bound& bound, Time time, const std::string& of) {
  if (time > bound.time) bound = {bound.kind, of, time};
}

Bound submission_bound(const Activity& activity) {
  const Trace& trace = activity.trace;
  std::vector<Time> last(trace.lanes.size(), activity.run.start);
  for (const Task& task : trace.tasks) {
    if (task.thread != none) last[task.thread] = std::max(last[task.thread], task.submitted);
  }
  std::vector<Coverage> waiting(trace.lanes.size());
  for (const Wait& wait : trace.waits) {
    if (wait.thread != none) waiting[wait.thread].add(wait.time);
  }
  Bound bound{"submission"};
  for (LaneIndex lane = 0; lane < trace.lanes.size(); ++lane) {
    const Interval submitting{activity.run.start, last[lane]};
    raise_to(bound, submitting.length() - waiting[lane].within(submitting), trace.lanes[lane].name);
  }
  return bound;
}

}  // namespace

std::vector<Bound> lower_bounds(const Activity& activity, const Analysis& analysis) {
  const Trace& trace = activity.trace;
  Bound work{"work"};
  for (DeviceIndex device = 0; device < trace.devices.size(); ++device) {
    const DeviceTime& time = analysis.devices[device];
    raise_to(work, time.busy / time.lanes, trace.devices[device].id);
  }
  Bound link{"link"};
  for (const LinkTime& time : analysis.links) {
    raise_to(link, time.busy, link_name(trace, time.from, time.to));
  }
  std::vector<Bound> bounds{
      {"critical path", "", analysis.critical_path.length}, work, link, submission_bound(activity)};
  std::ranges::stable_sort(bounds, std::greater{}, &Bound::time);
  return bounds;
}

}  // namespace hetra::trace
