#pragma once

#include <optional>

namespace hetra::detail {

// A counter of the energy that one device draws. One thread at a time reads it.
class EnergyMeter {
 public:
  // Both since it was opened.
  struct Reading {
    double joules = 0;
    // The seconds that all of the device would have taken for its work. Without them, the runtime
    // goes by the times of its kernels.
    std::optional<double> busy;
  };

  virtual ~EnergyMeter() = default;

  // The counter may wrap unless this is called so often.
  static constexpr double longest_pause = 10;
  // Throws DeviceError.
  virtual Reading read() = 0;
  // The seconds between two updates of the counter; 0 if it is exact.
  virtual double period() const = 0;
};

}  // namespace hetra::detail
