// Describes launches, and what the host does between them, as steps of a loop.
#pragma once

#include <span>
#include <unordered_map>

#include "launch/workload.hpp"
#include "loops/step.hpp"
#include "memory/need.hpp"

namespace hetra::detail {

class StepDescriber {
 public:
  // Leaves out the family and the devices. It calls the program's cost and footprint functions,
  // which may throw.
  LoopStep describe(const Workload& workload);

 private:
  // A loop repeats a few shapes, and probing their footprints takes microseconds.
  std::unordered_map<std::uint64_t, LoopStep> known_;
};

LoopStep host_step(std::span<const Need> needs);

}  // namespace hetra::detail
