#pragma once

#include <hetra/amr/physics.hpp>
#include <hetra/amr/settings.hpp>

#include "mesh/geometry.hpp"
#include "reach.hpp"

namespace hetra::amr {

// The stencils that one call of a function of the physics runs.
struct StencilTally {
  double flops_on(const Point& patch, int dimensions) const;
  Region busiest_region() const;

  std::vector<std::pair<Region, double>> flops;  // for a cell of that region
  Index temporaries = 0;                         // components
};

// The physics, and what the library has found out about it.
struct Law {
  // `given` has passed checked(), and `geometries` has each level's. Throws UsageError for
  // stencils and boundaries that the library cannot run.
  Law(std::shared_ptr<const Physics> given, const Settings& settings,
      std::span<const Geometry> geometries);

  const Boundary& boundary(Side side, int component) const {
    return boundaries[static_cast<std::size_t>(side.axis) * 2 + (side.is_high ? 1 : 0)]
                     [static_cast<std::size_t>(component)];
  }
  bool guards_refluxing() const { return refluxes && tests_states; }
  // Of all the fields of a step.
  std::size_t bytes_for_each_cell() const;

  std::shared_ptr<const Physics> physics;
  int dimensions;
  int components;
  int derived;
  int ghost_cells;
  int stages;
  bool refluxes;
  bool tests_states = false;                      // Physics::admit runs a stencil
  std::vector<std::vector<Boundary>> boundaries;  // by side and component
  Reaches reaches;
  StencilTally step;
  StencilTally rates;
};

using SharedLaw = std::shared_ptr<const Law>;

// Throws UsageError if there is none, or its numbers are out of range.
const Physics& checked(const std::shared_ptr<const Physics>& physics);

}  // namespace hetra::amr
