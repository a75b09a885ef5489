#pragma once

#include <sched.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cuda/driver.hpp"

namespace hetra::detail::cuda {

// What discovery learns about a GPU without making a context.
struct Gpu {
  // What is kept of its memory for the context, for code, and for libraries.
  std::size_t headroom() const { return std::min(memory / 8, std::size_t{1} << 30); }

  CUdevice device = 0;
  std::string uuid;
  std::size_t memory = 0;
  int architecture = 0;  // 90 for compute capability 9.0
  int driver_version = 0;
  std::size_t largest_pitch = 0;
  bool has_pools = false;
  std::vector<CUdevice> peers;  // whose memory it can read directly
  // Where its host threads may run. They start later, perhaps from a worker bound to one core.
  std::optional<cpu_set_t> host_cores;
};

}  // namespace hetra::detail::cuda
