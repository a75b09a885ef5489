#pragma once

#include <span>
#include <vector>

#include "mesh/boxes.hpp"

namespace hetra::amr {

// How long a device takes for one step of some cells of a level.
struct Pace {
  double latency = 0;
  double seconds_for_each_cell = 1;
};

// Each device's share of `cells`, so that the step ends soonest. Small levels stay on one.
std::vector<double> shares_of(double cells, std::span<const Pace> paces);

// A device for each grid, in runs that are as near to the shares as whole grids allow.
std::vector<std::size_t> owners_of(std::span<const Cells> grids, std::span<const double> shares);

}  // namespace hetra::amr
