#pragma once

#include <hetra/amr/physics.hpp>

#include "layout.hpp"

namespace hetra::amr {

struct Patches::Inside {
  Inside(const Layout& own_layout, const Batch& own_batch, double own_time)
      : layout(own_layout),
        batch(own_batch),
        time(own_time),
        workspace(batch.site, batch.temporaries) {}

  const Layout& layout;
  const Batch& batch;
  double time;
  Workspace workspace;
  double flops_for_each_cell = 0;  // of the stencils so far
};

}  // namespace hetra::amr
