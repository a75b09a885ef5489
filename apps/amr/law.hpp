#pragma once

#include <hetra/amr/physics.hpp>

#include "layout.hpp"

namespace hetra::amr {

// The physics, and what the library has found out about it.
struct Law {
  // Throws UsageError for physics that the library cannot run.
  Law(std::shared_ptr<const Physics> given, const Settings& settings);

  std::shared_ptr<const Physics> physics;
  bool refluxes;
  Layout::Shape shape;
  double step_flops = 0;  // for each cell
  double rate_flops = 0;
};

}  // namespace hetra::amr
