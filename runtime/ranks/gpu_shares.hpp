// How the ranks of one node divide its GPUs.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace hetra::detail {

// A GPU that a rank has selected.
struct GpuClaim {
  std::string card;       // Device::card()
  bool is_named = false;  // with its index, so the rank keeps it
};

// For each claim of the rank `own`: 0 if it gives that GPU up, and else the number of claims that
// are kept on the same card. Ranks that see the same cards take every nth, or share one if there
// are too few.
std::vector<std::size_t> gpu_sharers(std::span<const std::vector<GpuClaim>> ranks, std::size_t own);

}  // namespace hetra::detail
