// AMReX's advection problems: a Gaussian in a uniform flow, or in a single vortex, which winds it
// up and unwinds it again by time 2.
#pragma once

#include <hetra/amr/physics.hpp>

#include <array>
#include <memory>
#include <optional>
#include <vector>

namespace hetra::amr {

struct AdvectionProblem {
  // Of the Gaussian at time 0.
  std::array<double, 3> centre() const {
    return velocity ? std::array<double, 3>{} : std::array{0.5, 0.75, 0.5};
  }

  // For each level that has one: a cell is refined where phi, or its difference from a neighbour,
  // is above it.
  std::vector<double> phierr;
  std::vector<double> phigrad;
  std::optional<std::array<double, 3>> velocity;  // none: the vortex
  bool is_ball = false;                           // else it does not vary with z
};

auto gaussian_at(const auto& x, const auto& y, const auto& z) {
  return 1 + k::exp(-(x * x + y * y + z * z) / 0.01);
}

std::shared_ptr<const Physics> physics_of(const AdvectionProblem& problem, int dimensions);

}  // namespace hetra::amr
