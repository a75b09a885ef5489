// Machines that do not depend on the hardware: any number of cores, stand-in GPUs, and faults.
#pragma once

#include <hetra/hetra.hpp>

#include <atomic>
#include <memory>

#include "registry.hpp"

namespace hetra::test {

// Each counts down with the operations of its kind, and fails the one that it reaches 0 on.
struct Faults {
  std::atomic<int> refused_allocation{-1};  // as if the device were out of memory
  std::atomic<int> allocation{-1};
  std::atomic<int> copy{-1};
  std::atomic<int> launch{-1};
  std::atomic<int> compilation{-1};

  void clear() { refused_allocation = allocation = copy = launch = compilation = -1; }
};

// Its GPUs call themselves CUDA devices. They have memory of their own, which starts as rubbish,
// and a thread that runs their operations in any order that their events allow. GPUs 0 and 1 reach
// each other.
detail::Machine fake_machine(int cores, int gpus = 0, std::uint64_t seed = 1);

// `faults` outlives the machine.
detail::Machine with_faults(detail::Machine machine, Faults& faults);

inline Runtime runtime_with(int cores, int gpus = 0, const Config& config = {}) {
  return {config, fake_machine(cores, gpus)};
}

}  // namespace hetra::test
