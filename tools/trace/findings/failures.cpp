#include <fmt/core.h>

#include <algorithm>

#include "trace/findings/findings.hpp"
#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

Finding failed_tasks(const Evidence& evidence) {
  const Trace& trace = evidence.trace();
  const Failure& first = *std::ranges::min_element(trace.failures, {}, [&](const Failure& failure) {
    return std::pair(trace.tasks[failure.task].submitted, trace.tasks[failure.task].id);
  });
  const Task& task = trace.tasks[first.task];
  const auto skipped = std::ranges::count(trace.tasks, Status::skipped, &Task::status);
  return {"failed_tasks", 0,
          fmt::format("{} failed{}. The first was {} (id {}): {}",
                      count_text(std::ssize(trace.failures), "task"),
                      skipped > 0 ? fmt::format(", and {} did not run", skipped) : "",
                      in_quotes(trace.names[task.name]), task.id, shortened(first.error, 300)),
          "Mend that first: the figures are not those of a whole run. --check finds accesses "
          "outside what a task declared."};
}

Finding unfinished_tasks(const Evidence& evidence, std::int64_t count) {
  Tally under_way;
  for (const Task& task : evidence.trace().tasks) {
    if (task.status == Status::unfinished && task.ready < task.ended) {
      under_way.add(task.name, task.ended - task.ready);
    }
  }
  const std::string names = evidence.listed(under_way.longest_first());
  return {"unfinished_tasks", 0,
          fmt::format("The process ended with {} unfinished{}.", count_text(count, "task"),
                      names.empty() ? "" : fmt::format(", while {} ran or could run", names)),
          "After a crash or a hang, look at those first, and run with --check. Otherwise, wait() "
          "before the program exits."};
}

}  // namespace

std::vector<Finding> failures_of(const Evidence& evidence) {
  const Trace& trace = evidence.trace();
  std::vector<Finding> findings;
  if (!trace.failures.empty()) findings.push_back(failed_tasks(evidence));
  const auto unfinished = std::ranges::count(trace.tasks, Status::unfinished, &Task::status);
  if (unfinished > 0) findings.push_back(unfinished_tasks(evidence, unfinished));
  return findings;
}

}  // namespace hetra::trace
