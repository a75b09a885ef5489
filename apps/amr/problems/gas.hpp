// Problems for Euler's equations of an ideal gas.
#pragma once

#include <hetra/amr/physics.hpp>
#include <hetra/amr/settings.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

namespace hetra::amr {

struct GasState {
  double density = 1;
  double velocity[3]{};
  double pressure = 1;
};
HETRA_STRUCT(GasState, density, velocity, pressure);

struct GasProblem {
  enum class Start : std::uint8_t {
    riemann,  // a state on each side of a plane, or in each quadrant
    blast,    // energy in a small ball
    wave,     // a sine of density, with one period along each axis
  };
  enum class Wall : std::uint8_t { outflow, reflecting, inflow };

  bool has_inflow() const {
    return std::ranges::any_of(
        walls, [](const auto& side) { return std::ranges::count(side, Wall::inflow) > 0; });
  }

  Start start = Start::riemann;
  // Below and above the split in x, and then the same above that in y.
  std::array<GasState, 4> states{};
  std::array<double, 2> split{};
  std::array<double, 3> centre{};  // of a blast
  double radius = 0;               // 0: a few of the finest cells
  double energy = 0;               // of the whole ball, also where that lies beyond a wall
  double amplitude = 0;            // of a wave, as a part of the density

  double gamma = 1.4;
  int stages = 2;
  std::array<double, 3> gravity{};
  std::array<std::array<Wall, 3>, 2> walls{};  // the low sides, and the high ones
  GasState inflow;
  // For each level, and the last for the rest: the relative difference in density, velocity or
  // pressure between a cell's neighbours above which it is refined.
  std::vector<double> jumps{0.05};
};

std::shared_ptr<const Physics> physics_of(const GasProblem& problem, const Settings& settings);

}  // namespace hetra::amr
