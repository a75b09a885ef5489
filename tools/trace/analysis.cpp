#include "trace/analysis.hpp"

#include <algorithm>

#include "trace/critical_path.hpp"
#include "trace/findings/findings.hpp"
#include "trace/idleness.hpp"
#include "trace/tally.hpp"
#include "trace/totals.hpp"

namespace hetra::trace {

Analysis analyse(const Trace& trace) {
  const Activity activity(trace);
  Analysis analysis;
  analysis.run = activity.run;
  analysis.tasks = std::ssize(trace.tasks) - std::ranges::count_if(trace.tasks, &Task::is_join);
  analysis.critical_path = critical_path(activity);

  const Idleness idleness = idleness_of(activity);
  const std::vector<double> shares = work_shares(activity);
  analysis.devices = idleness.devices;
  for (std::size_t i = 0; i < shares.size(); ++i) analysis.devices[i].share = shares[i];

  const std::vector<Time> hidden = hidden_times(activity);
  analysis.kernels = kernel_times(activity);
  analysis.links = link_times(trace, hidden);
  analysis.ranks = rank_times(trace);
  analysis.phases = phase_times(activity);
  analysis.bounds = lower_bounds(activity, analysis);
  analysis.findings = findings_of(Evidence{activity, analysis, idleness, hidden});
  return analysis;
}

std::vector<NamedTime> by_name(const Trace& trace, const CriticalPath& path) {
  Tally tally;
  for (std::size_t i = 0; i < path.tasks.size(); ++i) {
    tally.add(trace.tasks[path.tasks[i]].name, path.times[i]);
  }
  return tally.longest_first();
}

}  // namespace hetra::trace
