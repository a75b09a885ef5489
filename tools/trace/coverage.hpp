#pragma once

#include <vector>

#include "trace/trace.hpp"

namespace hetra::trace {

// The time in which at least one of some intervals is under way.
class Coverage {
 public:
  Coverage() = default;
  explicit Coverage(std::vector<Interval> intervals);  // in any order

  void add(Interval interval);  // it must not start before an earlier one
  void clear();

  Time length() const { return totals_.empty() ? 0 : totals_.back(); }
  Time before(Time time) const;
  Time within(Interval interval) const { return before(interval.end) - before(interval.start); }
  const std::vector<Interval>& intervals() const { return intervals_; }  // disjoint and in order

 private:
  std::size_t first_after(Time time) const;  // the first interval that ends later

  std::vector<Interval> intervals_;
  std::vector<Time> totals_;  // up to the end of each
};

}  // namespace hetra::trace
