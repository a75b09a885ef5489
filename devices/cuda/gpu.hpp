#pragma once

#include <sched.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "cuda/driver.hpp"

namespace hetra::detail::cuda {

// What discovery learns about a GPU without making a context.
struct Gpu {
  CUdevice device = 0;
  int architecture = 0;  // 90 for compute capability 9.0
  int driver_version = 0;
  std::size_t largest_pitch = 0;
  bool has_pools = false;
  std::vector<CUdevice> peers;  // whose memory it can read directly
  // Where its host threads may run. They start later, perhaps from a worker bound to one core.
  std::optional<cpu_set_t> host_cores;
};

}  // namespace hetra::detail::cuda
