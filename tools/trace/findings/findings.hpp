// Each function below gives its finding whatever its size, with no time at stake if it has none.
#pragma once

#include <vector>

#include "trace/findings/evidence.hpp"

namespace hetra::trace {

// The few that matter, the greatest first. There is always one.
std::vector<Finding> findings_of(const Evidence& evidence);

// These matter at any size, so there are none if all tasks ran.
std::vector<Finding> failures_of(const Evidence& evidence);

// One loss shows in several ways. A finding that explains what some tasks cost in running one at a
// time takes that time from here.
struct SerialTime {
  std::vector<Time> of_task;

  explicit SerialTime(const Evidence& evidence);
  Time of(const std::vector<TaskIndex>& tasks) const;
  void take(const std::vector<TaskIndex>& tasks);
};

Finding fine_tasks(const Evidence& evidence, SerialTime& serial);
std::vector<Finding> data_findings(const Evidence& evidence, SerialTime& serial);
Finding serial_bottleneck(const Evidence& evidence, const SerialTime& serial);
Finding unbalanced_split(const Evidence& evidence);
Finding compilation(const Evidence& evidence);
Finding unbalanced_ranks(const Evidence& evidence);
Finding exposed_messages(const Evidence& evidence);
std::vector<Finding> slow_kernels(const Evidence& evidence);

// `explained` is what fine tasks account for.
std::vector<Finding> waiting_findings(const Evidence& evidence, Time explained);

}  // namespace hetra::trace
