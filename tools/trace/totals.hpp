// The sums of an Analysis.
#pragma once

#include <vector>

#include "trace/activity.hpp"
#include "trace/analysis.hpp"

namespace hetra::trace {

std::vector<KernelTime> kernel_times(const Activity& activity);
std::vector<double> work_shares(const Activity& activity);
std::vector<PhaseTime> phase_times(const Activity& activity);

// For each transfer, the time in which an accelerator at one of its ends computed.
std::vector<Time> hidden_times(const Activity& activity);
std::vector<RankTime> rank_times(const Trace& trace);
std::vector<LinkTime> link_times(const Trace& trace, const std::vector<Time>& hidden);

// `analysis` has all but its bounds and findings.
std::vector<Bound> lower_bounds(const Activity& activity, const Analysis& analysis);

}  // namespace hetra::trace
