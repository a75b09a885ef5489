#include <algorithm>
#include <unordered_map>

#include "trace/limits.hpp"
#include "trace/totals.hpp"

namespace hetra::trace {
namespace {

// A task of the program with its descendants, or several such.
struct Family {
  std::int64_t tasks = 0;
  Time busy = 0;
  Time released = 0;

  Family operator+(const Family& other) const {
    return {tasks + other.tasks, busy + other.busy, std::max(released, other.released)};
  }
};

Family family_of(const Activity& activity, TaskIndex root) {
  Family family{.released = activity.released[root]};
  for (std::vector<TaskIndex> unvisited{root}; !unvisited.empty();) {
    const TaskIndex task = unvisited.back();
    unvisited.pop_back();
    if (!activity.trace.tasks[task].is_join()) ++family.tasks;
    for (const std::uint32_t slice : activity.slices[task]) {
      family.busy += activity.trace.slices[slice].time.length();
    }
    std::ranges::copy(activity.children[task], std::back_inserter(unvisited));
  }
  return family;
}

// A segment tree, since phases may nest deeply and each then spans most of the tasks.
class FamilySums {
 public:
  FamilySums(const Activity& activity, const std::vector<TaskIndex>& roots)
      : leaves_(roots.size()), sums_(2 * leaves_) {
    for (std::size_t i = 0; i < leaves_; ++i) sums_[leaves_ + i] = family_of(activity, roots[i]);
    for (std::size_t i = leaves_; i-- > 1;) sums_[i] = sums_[2 * i] + sums_[2 * i + 1];
  }

  Family sum(std::size_t first, std::size_t last) const {
    Family total;
    for (first += leaves_, last += leaves_; first < last; first /= 2, last /= 2) {
      if (first % 2 == 1) total = total + sums_[first++];
      if (last % 2 == 1) total = total + sums_[--last];
    }
    return total;
  }

 private:
  std::size_t leaves_;
  std::vector<Family> sums_;
};

}  // namespace

std::vector<PhaseTime> phase_times(const Activity& activity) {
  const Trace& trace = activity.trace;
  if (trace.phases.empty()) return {};
  std::vector<TaskIndex> roots;
  for (TaskIndex task = 0; task < trace.tasks.size(); ++task) {
    if (trace.tasks[task].thread != none) roots.push_back(task);
  }
  const auto submitted = [&](TaskIndex task) { return trace.tasks[task].submitted; };
  std::ranges::stable_sort(roots, {}, submitted);
  const auto first_from = [&](Time time) -> std::size_t {
    return std::ranges::lower_bound(roots, time, {}, submitted) - roots.begin();
  };
  const FamilySums families(activity, roots);

  std::vector<PhaseTime> totals;
  std::vector<Coverage> under_way;
  std::unordered_map<NameIndex, std::size_t> places;
  for (const Phase& phase : trace.phases) {
    const auto [entry, is_new] = places.try_emplace(phase.name, totals.size());
    if (is_new) {
      totals.push_back({.name = phase.name});
      under_way.emplace_back();
    }
    // A phase that takes no time, as in a simulation, still has the tasks of its instant.
    const Time end = std::max(phase.time.end, phase.time.start + 1);
    const Family family = families.sum(first_from(phase.time.start), first_from(end));
    Coverage& elapsed = under_way[entry->second];
    elapsed.add({phase.time.start, std::max(phase.time.end, family.released)});
    PhaseTime& total = totals[entry->second];
    total = {phase.name, total.count + 1, total.tasks + family.tasks, elapsed.length(),
             capped_sum(total.busy, family.busy)};
  }
  return totals;
}

}  // namespace hetra::trace
