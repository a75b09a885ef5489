#pragma once

#include <hetra/amr/simulation.hpp>

#include <functional>

#include "amr/problems/case.hpp"
#include "measure/sample.hpp"

namespace hetra::amr {

struct Outcome {
  Snapshot last;             // each grid's values are on one rank
  double setup_seconds = 0;  // timing the devices, and making or reading the first grids
  measure::Sample steps;     // a device's work is its cell updates
};

// Runs the single vortex, and writes the files that the case asks for.
Outcome run_case(Runtime& runtime, const Case& given,
                 const std::function<void(const Simulation&)>& after_step = {});

}  // namespace hetra::amr
