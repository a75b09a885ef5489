#pragma once

#include <hetra/amr/snapshot.hpp>
#include <hetra/runtime.hpp>

#include <optional>

namespace hetra::amr {

// Of the single vortex, over the cells that no finer level covers.
struct Accuracy {
  // Given a runtime, it adds up the grids that each rank has.
  explicit Accuracy(const Snapshot& snapshot, Runtime* runtime = nullptr);

  double mass = 0;
  double mass_drift = 0;             // relative, since time 0
  std::array<double, 2> centroid{};  // of phi - 1
  // Only at even times, when the exact solution is known.
  std::optional<double> l1_error;
  std::optional<double> max_error;
};

}  // namespace hetra::amr
