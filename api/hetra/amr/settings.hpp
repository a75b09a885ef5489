// What an adaptive run covers and how it refines. The names are those of AMReX's inputs.
#pragma once

#include <hetra/box.hpp>

#include <array>
#include <vector>

namespace hetra::amr {

// Axis 0 is x, and has unit stride. In two dimensions z has one cell.
using Point = Extent<3>;
using Cells = Box<3>;

struct Domain {
  int dimensions = 2;
  Point n_cell{64, 64, 1};  // of level 0
  std::array<double, 3> prob_lo{0, 0, 0};
  std::array<double, 3> prob_hi{1, 1, 1};
  std::array<bool, 3> is_periodic{true, true, true};  // else see Physics::boundary

  bool operator==(const Domain&) const = default;
};

struct LevelSettings {
  int ref_ratio = 2;  // to the next finer level: 2, 3 or 4
  Point blocking_factor{8, 8, 8};
  Point max_grid_size{32, 32, 32};
  Point n_error_buf{1, 1, 1};  // cells by which tags grow
};

struct Settings {
  Domain domain;
  std::vector<LevelSettings> levels{1};  // one for each that may exist
  int regrid_int = 2;                    // in steps of a level; 0: never
  double grid_eff = 0.7;                 // the least share of tagged blocks in a cluster
  int n_proper = 1;                      // blocks between the edges of two levels, at least
  double cfl = 0.7;
  bool do_subcycle = true;
  bool do_reflux = true;
  bool is_synchronous = false;  // a barrier after each level's step, for comparison
};

}  // namespace hetra::amr
