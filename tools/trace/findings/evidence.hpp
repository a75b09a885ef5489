// What findings are drawn from, and the phrases that they share.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/activity.hpp"
#include "trace/analysis.hpp"
#include "trace/idleness.hpp"

namespace hetra::trace {

struct Evidence {
  const Activity& activity;
  const Analysis& analysis;  // without its findings
  const Idleness& idleness;
  const std::vector<Time>& hidden;  // of each transfer

  const Trace& trace() const { return activity.trace; }
  Time makespan() const { return analysis.run.length(); }
  Time bound(std::string_view kind) const;
  bool matters(Time at_stake) const { return at_stake > 0 && at_stake >= makespan() / 20; }

  // Idle time in elapsed time. A device weighs the time in which it computed, so that one which the
  // program has no use for loses nothing.
  Time lost(std::span<const Time> idle_of_each_device) const;
  Time lost(Cause cause) const;

  std::string of_run(Time time) const;                            // 1.2 ms (40.0% of the run)
  std::string listed(const std::vector<NamedTime>& names) const;  // 'a', 'b' and 3 others
};

}  // namespace hetra::trace
