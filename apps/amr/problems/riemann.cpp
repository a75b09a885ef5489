#include "amr/problems/riemann.hpp"

#include <cmath>

namespace hetra::amr {

double RiemannSolution::sound_speed(const GasState& side) const {
  return std::sqrt(gamma_ * side.pressure / side.density);
}

// How much of its speed towards the contact a side loses in the wave that takes it to that
// pressure.
double RiemannSolution::slowing(const GasState& side, double pressure) const {
  if (pressure > side.pressure) {
    const double mass_flux =
        std::sqrt(side.density * ((gamma_ + 1) * pressure + (gamma_ - 1) * side.pressure) / 2);
    return (pressure - side.pressure) / mass_flux;
  }
  const double cooling = std::pow(pressure / side.pressure, (gamma_ - 1) / (2 * gamma_));
  return 2 * sound_speed(side) / (gamma_ - 1) * (cooling - 1);
}

std::optional<RiemannSolution> RiemannSolution::of(const GasState& left, const GasState& right,
                                                   double gamma) {
  RiemannSolution solution(left, right, gamma);
  const auto is_too_high = [&](double pressure) {
    return solution.slowing(left, pressure) + solution.slowing(right, pressure) >=
           left.velocity[0] - right.velocity[0];
  };
  if (is_too_high(0)) return std::nullopt;
  double low = 1e-300;
  double high = 1e300;
  for (int halving = 0; halving < 80; ++halving) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (is_too_high(middle) ? high : low) = middle;
  }
  solution.pressure_ = high;
  solution.velocity_ = left.velocity[0] - solution.slowing(left, high);
  return solution;
}

double RiemannSolution::density_at(double x_over_time) const {
  // The right side is the mirror image of a left one.
  const bool is_left = x_over_time < velocity_;
  const GasState& side = is_left ? left_ : right_;
  const double ahead = (is_left ? 1 : -1) * (side.velocity[0] - x_over_time);
  const double sound = sound_speed(side);
  const double ratio = pressure_ / side.pressure;
  if (ratio > 1) {
    const double shock = sound * std::sqrt(((gamma_ + 1) * ratio + gamma_ - 1) / (2 * gamma_));
    const double compression =
        ((gamma_ + 1) * ratio + gamma_ - 1) / ((gamma_ - 1) * ratio + gamma_ + 1);
    return side.density * (ahead > shock ? 1 : compression);
  }
  // The speed of sound in the fan, over that ahead of it.
  const double cooling = std::clamp((2 + (gamma_ - 1) * ahead / sound) / (gamma_ + 1),
                                    std::pow(ratio, (gamma_ - 1) / (2 * gamma_)), 1.0);
  return side.density * std::pow(cooling, 2 / (gamma_ - 1));
}

}  // namespace hetra::amr
