// Idle time that the compiler, the program or the scheduler is to blame for.
#include <fmt/core.h>

#include <algorithm>

#include "trace/findings/findings.hpp"
#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

// Names the task that ends the longest time in which the program neither submits nor waits.
std::string longest_pause(const Evidence& evidence) {
  const Trace& trace = evidence.trace();
  std::vector<std::pair<Time, NameIndex>> submissions;
  for (const Task& task : trace.tasks) {
    if (task.thread != none) submissions.emplace_back(task.submitted, task.name);
  }
  std::ranges::stable_sort(submissions, {}, &std::pair<Time, NameIndex>::first);
  Coverage waiting;
  for (const Wait& wait : trace.waits) {
    if (wait.thread != none) waiting.add(wait.time);
  }
  std::pair<Time, NameIndex> longest{0, none};
  for (std::size_t i = 1; i < submissions.size(); ++i) {
    const Interval between{submissions[i - 1].first, submissions[i].first};
    const Time pause = between.length() - waiting.within(between);
    if (pause > longest.first) longest = {pause, submissions[i].second};
  }
  if (longest.second == none) return {};
  return fmt::format(" Its longest pause, {}, came before {}.", duration_text(longest.first),
                     in_quotes(trace.names[longest.second]));
}

Finding late_submission(const Evidence& evidence, Time loss) {
  if (!evidence.matters(loss)) return {};
  return {"late_submission", loss,
          fmt::format("Work is submitted late: the machine waited for the program's own code for "
                      "{}.{}",
                      evidence.of_run(loss), longest_pause(evidence)),
          "Move what the program does between submissions into tasks, and submit the next step "
          "before waiting for this one: a future or a host view waits for less than wait() does."};
}

Finding full_window(const Evidence& evidence, Time loss) {
  return {"full_window", loss,
          fmt::format("The window of {} tasks is too small: work that could have run was not yet "
                      "submitted for {}.",
                      evidence.trace().window, evidence.of_run(loss)),
          "Raise --window, at about 1 KiB a task, or submit independent tasks closer together."};
}

// With several devices, a scheduler rightly keeps work for the faster one.
Time unscheduled_time(const Evidence& evidence) {
  const auto in_use = std::ranges::count_if(evidence.activity.computing,
                                            [](const Coverage& time) { return time.length() > 0; });
  return in_use > 1 ? evidence.idleness.unscheduled : evidence.lost(Cause::scheduling);
}

Finding slow_scheduling(const Evidence& evidence, Time loss) {
  return {"slow_scheduling", loss,
          fmt::format("Work that was ready did not start: that cost {}.", evidence.of_run(loss)),
          "If other programs use these cores, lower --cpus. Otherwise make tasks and launches "
          "larger, since waking a worker or launching on a device takes tens of microseconds, or "
          "try --scheduler auto and --split auto. A driver may also compile at a first launch."};
}

}  // namespace

Finding compilation(const Evidence& evidence) {
  Tally kernels;
  for (const Compilation& work : evidence.trace().compilations) {
    kernels.add(work.name, work.time.length());
  }
  const std::string names = evidence.listed(kernels.longest_first());
  const Time loss = evidence.lost(Cause::compilation);
  return {"compilation", loss,
          fmt::format("Compiling {} held work up for {}.", names.empty() ? "kernels" : names,
                      evidence.of_run(loss)),
          "Compiled kernels are kept in --cache-dir, so look at a second run, and keep that folder "
          "between jobs. A run this short may be faster with --devices cpu."};
}

std::vector<Finding> waiting_findings(const Evidence& evidence, Time explained) {
  const Time at_window = evidence.lost(evidence.idleness.at_full_window);
  const Time late = evidence.lost(Cause::submission) - at_window;
  const Time unscheduled = unscheduled_time(evidence);
  // Fine tasks show as any of the three.
  const double rest = std::max(0.0, 1 - part_of(explained, at_window + late + unscheduled));
  return {late_submission(evidence, scaled(late, rest)),
          full_window(evidence, scaled(at_window, rest)),
          slow_scheduling(evidence, scaled(unscheduled, rest))};
}

}  // namespace hetra::trace
