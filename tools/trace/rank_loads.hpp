// The workers of all ranks make one CPU in a trace, but a task can only use those of its own rank.
#pragma once

#include <cstdint>
#include <vector>

#include "trace/activity.hpp"
#include "trace/changes.hpp"

namespace hetra::trace {

class RankLoads {
 public:
  // In workers.
  struct Totals {
    std::int64_t could_start = 0;  // idle beside ready work
    std::int64_t held = 0;         // by a program outside a wait
    std::int64_t lacking = 0;      // ready work beyond its rank's idle workers
  };

  explicit RankLoads(const Activity& activity);

  void apply(const Change& change);
  const Totals& totals() const { return totals_; }

 private:
  struct Load {
    std::int64_t idle = 0;
    std::int64_t ready = 0;
    std::int64_t waits = 0;
  };

  void count(const Load& load, int sign);

  const Activity& activity_;
  int workers_;  // of a rank, on average
  std::vector<Load> loads_;
  Totals totals_;
};

}  // namespace hetra::trace
