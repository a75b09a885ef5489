#pragma once

#include <hetra/amr/simulation.hpp>

#include <functional>

#include "amr/case.hpp"

namespace hetra::amr {

struct Outcome {
  Snapshot last;
  double setup_seconds = 0;  // timing the devices, and making or reading the first grids
  double seconds = 0;        // of the steps, by the runtime's clock
  std::vector<Index> updates_by_device;
  std::vector<std::uint64_t> bytes_received;  // by each device, during the steps
};

// Runs the single vortex, and writes the files that the case asks for.
Outcome run_case(Runtime& runtime, const Case& given,
                 const std::function<void(const Simulation&)>& after_step = {});

}  // namespace hetra::amr
