#include "energy/power_model.hpp"

#include <algorithm>
#include <cmath>

namespace hetra::detail {
namespace {

// While the load has always been the same, idling is taken to draw this part of what work adds.
constexpr double usual_idling = 0.25;

}  // namespace

void PowerModel::add(double busy_part, double watts) {
  count_ += 1;
  busy_ += busy_part;
  busy_squared_ += busy_part * busy_part;
  watts_ += watts;
  product_ += busy_part * watts;
}

// Least squares, with that assumption as one more equation of a small weight.
std::optional<PowerModel::Fit> PowerModel::fit() const {
  if (count_ == 0) return std::nullopt;
  const double weight = doubt_ * std::sqrt(count_);
  const double first = count_ + weight;
  const double mixed = busy_ - weight * usual_idling;
  const double second = busy_squared_ + weight * usual_idling * usual_idling;
  const double added =
      std::max(0.0, (first * product_ - mixed * watts_) / (first * second - mixed * mixed));
  return Fit{std::max(0.0, (watts_ - added * busy_) / count_), added};
}

}  // namespace hetra::detail
