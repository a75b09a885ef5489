#pragma once

#include <optional>

namespace hetra::detail {

// Fits watts = idle + added x (the part of the device that is busy) to windows of time.
class PowerModel {
 public:
  struct Fit {
    double idle = 0;
    double added = 0;
  };

  // An exact meter needs only the slightest change of load to tell the two apart.
  explicit PowerModel(bool is_exact = false) : doubt_(is_exact ? 1e-9 : 0.02) {}

  void add(double busy_part, double watts);
  std::optional<Fit> fit() const;

 private:
  double doubt_;
  // Sums over the windows.
  double count_ = 0;
  double busy_ = 0;
  double busy_squared_ = 0;
  double watts_ = 0;
  double product_ = 0;
};

}  // namespace hetra::detail
