// A constant wind carries a ramp or a ripple, and a box in the middle is refined.
#pragma once

#include <hetra/amr/physics.hpp>

#include <numbers>

namespace hetra::test {

auto ramp_at(const auto& x, const auto& y, const auto& z) { return 1 + x - 2 * y + 3 * z; }

auto ripple_at(const auto& x, const auto& y, const auto& z) {
  const double turn = 2 * std::numbers::pi;
  return 2 + k::sin(turn * (x + 2 * z)) * k::cos(turn * (y - z));
}

struct Wind {
  std::array<double, 3> speed;
  bool is_ramp = false;
  int ghosts = 3;
  double refined_from = 0;
};

std::shared_ptr<const amr::Physics> physics_of(const Wind& wind);

}  // namespace hetra::test
