#pragma once

#include <optional>

#include "amr/problems/gas.hpp"

namespace hetra::amr {

// The exact solution for two states of a gas that meet at x = 0 at time 0.
class RiemannSolution {
 public:
  // None if they pull apart so fast that a vacuum opens.
  static std::optional<RiemannSolution> of(const GasState& left, const GasState& right,
                                           double gamma);

  // Between the two outer waves.
  double pressure() const { return pressure_; }
  double velocity() const { return velocity_; }
  double density_at(double x_over_time) const;

 private:
  RiemannSolution(const GasState& left, const GasState& right, double gamma)
      : left_(left), right_(right), gamma_(gamma) {}

  double sound_speed(const GasState& side) const;
  double slowing(const GasState& side, double pressure) const;

  GasState left_;
  GasState right_;
  double gamma_;
  double pressure_ = 0;
  double velocity_ = 0;
};

}  // namespace hetra::amr
