#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "trace/analysis.hpp"
#include "trace/limits.hpp"

namespace hetra::trace {

// Adds up times by name.
class Tally {
 public:
  void add(NameIndex name, Time time, std::int64_t tasks = 1) {
    const auto [entry, is_new] = places_.try_emplace(name, totals_.size());
    if (is_new) totals_.push_back({name});
    NamedTime& total = totals_[entry->second];
    total.tasks += tasks;
    total.time = capped_sum(total.time, time);
  }

  std::vector<NamedTime> longest_first() const {
    std::vector<NamedTime> sorted = totals_;
    std::ranges::stable_sort(sorted, std::greater{}, &NamedTime::time);
    return sorted;
  }

 private:
  std::unordered_map<NameIndex, std::size_t> places_;
  std::vector<NamedTime> totals_;
};

}  // namespace hetra::trace
