#include "trace/report/splits.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace hetra::trace::report {
namespace {

constexpr std::size_t most_splits = 12;

Split split_of(const Trace& trace, NameIndex name) {
  std::vector<TaskIndex> launches;
  for (const Part& part : trace.parts) {
    if (trace.tasks[part.task].name == name && part.work > 0 &&
        (launches.empty() || launches.back() != part.task)) {
      launches.push_back(part.task);
    }
  }
  std::ranges::stable_sort(launches, {},
                           [&](TaskIndex task) { return trace.tasks[task].submitted; });

  Split split{name};
  for (const TaskIndex task : launches) {
    split.shares.resize(split.shares.size() + trace.devices.size());
    const std::span shares = std::span(split.shares).last(trace.devices.size());
    for (const Part& part : std::ranges::equal_range(trace.parts, task, {}, &Part::task)) {
      shares[part.device] += std::max(part.work, 0.0);
    }
    const double work = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= work;
  }
  return split;
}

}  // namespace

Splits find_splits(const Trace& trace, const Analysis& analysis) {
  std::vector<bool> is_shared(trace.names.size());
  for (std::size_t i = 1; i < trace.parts.size(); ++i) {
    const Part& part = trace.parts[i];
    if (part.task == trace.parts[i - 1].task && part.work > 0) {
      is_shared[trace.tasks[part.task].name] = true;
    }
  }

  Splits splits;
  for (const KernelTime& kernel : analysis.kernels) {
    if (!is_shared[kernel.name]) continue;
    is_shared[kernel.name] = false;
    if (++splits.count <= most_splits) splits.busiest.push_back(split_of(trace, kernel.name));
  }
  return splits;
}

}  // namespace hetra::trace::report
