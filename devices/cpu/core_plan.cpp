#include "cpu/core_plan.hpp"

#include <algorithm>

namespace hetra::detail {

CorePlan::CorePlan(const Topology& topology, int cpus, bool with_host_device, int current)
    : all(topology.threads), rest(all) {
  const int thread_count = static_cast<int>(all.size());
  const int usual = std::min(topology.cores, topology.quota.value_or(thread_count));
  const int most = std::min(thread_count, topology.quota.value_or(thread_count));
  cores = cpus > 0 ? std::min(cpus, most) : with_host_device ? std::max(1, usual / 2) : usual;
  host_device_threads = std::max(1, usual - cores);

  if (with_host_device) spare_cores = std::max(0, usual - cores);
  // Several processes that each pinned a few workers would all choose the same cores.
  const int busy = cores + (with_host_device ? host_device_threads : 0);
  if (busy < topology.cores || busy > thread_count) return;
  pinned.assign(all.begin(), all.begin() + cores);
  if (with_host_device) {
    rest.assign(all.begin() + cores, all.begin() + busy);
  } else if (const auto own = std::ranges::find(pinned, current); own != pinned.end()) {
    std::iter_swap(pinned.begin(), own);  // core 0 is the program's
  }
}

std::vector<int> CorePlan::threads_for(int core) const {
  if (core < 0 || core >= cores) return rest;
  return pinned.empty() ? all : std::vector{pinned[static_cast<std::size_t>(core)]};
}

}  // namespace hetra::detail
