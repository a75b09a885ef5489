#pragma once

#include <hetra/amr/stencil.hpp>

#include <functional>

#include "data_flow.hpp"
#include "law.hpp"
#include "window.hpp"

namespace hetra::amr {

struct Batch;

struct Patches::Inside {
  const Law& law;
  const Geometry& geometry;
  Sequence& sequence;
  double time = 0;
  const Batch* batch = nullptr;  // null at a boundary, and while the physics is tried out
  // These two are there only while it is tried out.
  StencilTally* tally = nullptr;
  DataFlow* flow = nullptr;
  bool state_is_given = true;  // which is the first field
  bool has_ghost_cells = true;
  std::function<void()> before_next_stencil;
  // The components of each field that no stencil has touched yet.
  struct Fresh {
    Field field;
    std::vector<bool> components;
  };
  std::vector<Fresh> fresh;
};

// The region's cells for a patch of that size, from the patch's low corner.
Cells cells_of(Region region, const Point& patch, int dimensions);

// For a row of a table of stencils, whose indices count from `corner`.
detail::BoxPlace place_of(const Point& corner, const Window& window);

}  // namespace hetra::amr
