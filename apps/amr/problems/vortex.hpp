// AMReX's single vortex: a Gaussian that a flow winds up, and unwinds again by time 2.
#pragma once

#include <hetra/amr/physics.hpp>
#include <hetra/k.hpp>

#include <memory>
#include <vector>

namespace hetra::amr {

auto initial_phi(const auto& centre) {
  const auto x = centre[0] - 0.5;
  const auto y = centre[1] - 0.75;
  return 1 + k::exp(-(x * x + y * y) / 0.01);
}

// A cell of a level is refined where phi is above that level's threshold, if it has one.
std::shared_ptr<const Physics> single_vortex(int dimensions, std::vector<double> thresholds);

}  // namespace hetra::amr
