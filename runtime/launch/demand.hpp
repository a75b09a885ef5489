#pragma once

#include "launch/workload.hpp"

namespace hetra::detail {

bool is_single_precision(const Submission& submission);

// What a chunk asks of a simulated device. Policies never see it.
Demand demand_of(const Workload& workload, const Box3& chunk);

// From the portable body; nothing if there is none, or if it has loops.
Cost counted_cost(const Workload& workload, const Box3& chunk);

}  // namespace hetra::detail
