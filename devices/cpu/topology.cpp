#include "cpu/topology.hpp"

#include <hwloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <set>
#include <utility>

namespace hetra::detail {
namespace {

// Room for 8192 hardware threads, the most that Linux supports.
struct Mask {
  cpu_set_t sets[8]{};
};

std::set<int> allowed_threads() {
  Mask mask;
  std::set<int> threads;
  sched_getaffinity(0, sizeof mask, mask.sets);
  for (int thread = 0; thread < static_cast<int>(8 * sizeof mask); ++thread) {
    if (CPU_ISSET_S(thread, sizeof mask, mask.sets)) threads.insert(thread);
  }
  if (threads.empty()) threads.insert(0);
  return threads;
}

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Hwloc load_hwloc() {
  hwloc_topology_t handle = nullptr;
  Hwloc topology(hwloc_topology_init(&handle) == 0 ? handle : nullptr, hwloc_topology_destroy);
  if (!topology) return topology;
  // This one would run the calling thread on every core in turn, outside the mask too.
  hwloc_topology_set_components(handle, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_cache_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_NONE);
  if (hwloc_topology_load(handle) != 0) topology.reset();
  return topology;
}

// Version 2 has "quota period" in one file, where version 1 has two. No limit is "max" or -1.
std::optional<int> quota_in(const std::filesystem::path& group) {
  long quota = 0;
  long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::max(1L, quota / period));
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const std::filesystem::path& root) {
  std::optional<int> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos)
      continue;
    const auto mount = root / "sys/fs/cgroup" / controllers;
    // Every ancestor's limit holds too, and in a container only the top may be visible.
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_in(mount / group))
        least = std::min(least.value_or(*quota), *quota);
      if (group.empty()) break;
    }
  }
  return least;
}

Topology read_topology() {
  Topology result;
  result.quota = cgroup_cpu_quota("/");
  result.memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));

  std::set<int> unplaced = allowed_threads();
  std::vector<int> second_threads;
  if (const Hwloc topology = load_hwloc()) {
    for (hwloc_obj_t core = nullptr;
         (core = hwloc_get_next_obj_by_type(topology.get(), HWLOC_OBJ_CORE, core)) != nullptr;) {
      std::vector<int>* list = &result.threads;
      for (int thread = hwloc_bitmap_first(core->cpuset); thread >= 0;
           thread = hwloc_bitmap_next(core->cpuset, thread)) {
        if (unplaced.erase(thread) > 0) std::exchange(list, &second_threads)->push_back(thread);
      }
    }
    hwloc_obj_t package = hwloc_get_obj_by_type(topology.get(), HWLOC_OBJ_PACKAGE, 0);
    const char* model =
        package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
    if (model != nullptr) result.model = model;
  }
  // Without topology data, each hardware thread counts as a core.
  result.threads.insert(result.threads.end(), unplaced.begin(), unplaced.end());
  result.cores = static_cast<int>(result.threads.size());
  result.threads.insert(result.threads.end(), second_threads.begin(), second_threads.end());
  return result;
}

Topology part_of(Topology whole, int index, int count, int neighbours) {
  if (whole.quota) whole.quota = std::max(1, *whole.quota / neighbours);
  if (count == 1) return whole;
  const int first = count > whole.cores ? index % whole.cores : whole.cores * index / count;
  const int end = count > whole.cores ? first + 1 : whole.cores * (index + 1) / count;
  whole.threads = {whole.threads.begin() + first, whole.threads.begin() + end};
  whole.cores = end - first;
  return whole;
}

void bind_thread(std::span<const int> threads) {
  Mask mask;
  for (const int thread : threads) CPU_SET_S(thread, sizeof mask, mask.sets);
  sched_setaffinity(0, sizeof mask, mask.sets);  // a refusal costs only speed
}

}  // namespace hetra::detail
