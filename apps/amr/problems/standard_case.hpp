#pragma once

#include "amr/problems/example.hpp"

namespace hetra::amr {

// That of examples/vortex.inputs, for programs that must run without the sources.
inline Example standard_case(int dimensions) {
  Example standard;
  standard.settings.domain = {.dimensions = dimensions, .n_cell{64, 64, 8}, .prob_hi{1, 1, 0.125}};
  standard.settings.levels.assign(3, {.max_grid_size{16, 16, 16}});
  standard.advection.phierr = {1.01, 1.1};
  standard.stop_time = 2;
  standard.shows_progress = false;
  return standard;
}

}  // namespace hetra::amr
