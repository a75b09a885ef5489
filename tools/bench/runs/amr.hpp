#pragma once

#include <functional>

#include "amr/problems/example.hpp"
#include "measure/sample.hpp"

namespace hetra::amr {

struct Outcome {
  Snapshot last;
  double setup_seconds = 0;  // making or reading the first grids
  measure::Sample steps;     // a device's work is its cell updates
};

// Runs the example, and writes the files that it asks for.
Outcome run_case(Runtime& runtime, const Example& given, Gather gather = Gather::on_owner,
                 const std::function<void(const Simulation&)>& after_step = {});

}  // namespace hetra::amr
