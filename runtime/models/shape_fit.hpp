#pragma once

#include <span>
#include <vector>

#include "models/shape.hpp"

namespace hetra::detail {

// The likeliest parameters of a Shape, if the logarithms of the times have errors of about `noise`.
// It starts with even work.
class ShapeFit {
 public:
  ShapeFit(std::span<const Evidence> devices, double noise);

  void fit_fillings();
  void fit_density();

  // Twice the negative logarithm of its probability, by which fits of any noise can be compared.
  // Uneven work pays for its freedom, with which it could explain anything.
  double surprise() const;
  double error(std::size_t device, const Sample& sample) const;

  Shape::Bins density{};
  std::vector<double> items_to_fill;

 private:
  double loss(double error) const;
  double work_in(const Stretch& portion) const;
  void fit_filling(std::size_t product);
  double loss_with(double filling, std::span<const Sample> samples, std::vector<double> errors,
                   double& log_speed) const;
  void improve_density(bool discount_outliers);

  std::span<const Evidence> devices_;
  double noise_;
  std::vector<double> log_speeds_;
  double price_of_freedom_ = 0;
};

}  // namespace hetra::detail
