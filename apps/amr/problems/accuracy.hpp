#pragma once

#include <cmath>
#include <optional>

#include "amr/problems/example.hpp"

namespace hetra::amr {

// Of an example's state, over the cells that no finer level covers. Mass and errors are of the
// first component.
struct Accuracy {
  // Given a runtime, it adds up the grids that each rank has.
  Accuracy(const Example& example, const Snapshot& snapshot, Runtime* runtime = nullptr);

  double mass = 0;
  double mass_drift = 0;  // relative, since time 0
  // Only where the exact solution is known. The first is a mean over the volume.
  std::optional<double> l1_error;
  std::optional<double> max_error;

  std::array<double, 2> centroid{};  // of phi - 1; not for a gas

  // Only for a gas.
  double energy = 0;
  double energy_drift = 0;
  double least_density = HUGE_VAL;
  double least_pressure = HUGE_VAL;
};

}  // namespace hetra::amr
