#pragma once

#include <vector>

#include "cpu/topology.hpp"

namespace hetra::detail {

// How the host's cores are shared between CPU tasks and an OpenCL device that runs on them.
struct CorePlan {
  // `cpus` is --cpus, or 0. `current` is the hardware thread that the program is running on.
  CorePlan(const Topology& topology, int cpus, bool with_host_device, int current);

  // The hardware threads for a worker on that core, or with -1, for the runtime's other threads.
  std::vector<int> threads_for(int core) const;

  int cores = 1;
  int host_device_threads = 1;
  int spare_cores = 0;  // the further ones that the CPU would have without that device
  std::vector<int> all;
  std::vector<int> pinned;  // one for each core; empty if the system is to place the workers
  std::vector<int> rest;    // for the OpenCL device and the runtime's other threads
};

}  // namespace hetra::detail
