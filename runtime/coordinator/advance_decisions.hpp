// Asks a policy about work before it is ready. The policy is driven as it is for real work, but
// each chunk or task ends when its forecast says so, and nothing runs.
#pragma once

#include <hetra/policy.hpp>

#include <span>
#include <vector>

#include "coordinator/placer.hpp"

namespace hetra::detail {

// Both throw UsageError for a policy that is wrong. The work has a forecast wherever it can run.

// A device for each position.
std::vector<DeviceId> split_in_advance(Splitter& splitter, const ReadyWork& work,
                                       const DeviceTable& devices);
// A device for each task.
std::vector<DeviceId> schedule_in_advance(const SchedulerFactory& make_scheduler,
                                          std::span<ReadyWork* const> tasks,
                                          const DeviceTable& devices);

}  // namespace hetra::detail
