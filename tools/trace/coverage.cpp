#include "trace/coverage.hpp"

#include <algorithm>

namespace hetra::trace {

Coverage::Coverage(std::vector<Interval> intervals) {
  std::ranges::stable_sort(intervals, {}, [](Interval interval) { return interval.start; });
  for (const Interval interval : intervals) add(interval);
}

void Coverage::add(Interval interval) {
  if (interval.length() <= 0) return;
  if (intervals_.empty() || interval.start > intervals_.back().end) {
    totals_.push_back(length() + interval.length());
    intervals_.push_back(interval);
  } else if (interval.end > intervals_.back().end) {
    totals_.back() += interval.end - intervals_.back().end;
    intervals_.back().end = interval.end;
  }
}

void Coverage::clear() {
  intervals_.clear();
  totals_.clear();
}

std::size_t Coverage::first_after(Time time) const {
  const auto end_of = [](Interval interval) { return interval.end; };
  return std::ranges::upper_bound(intervals_, time, {}, end_of) - intervals_.begin();
}

Time Coverage::before(Time time) const {
  const std::size_t next = first_after(time);
  if (next == intervals_.size()) return length();
  return totals_[next] - (intervals_[next].end - std::max(time, intervals_[next].start));
}

}  // namespace hetra::trace
