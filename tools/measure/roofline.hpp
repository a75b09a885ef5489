#pragma once

#include <hetra/config.hpp>
#include <hetra/device.hpp>

#include <optional>

namespace hetra::measure {

// The best that a device did in a second. `flops` is 0 without double precision.
struct Roofline {
  double flops = 0;
  double single_flops = 0;
  double bytes = 0;
};

// Takes about a second. Empty unless this machine has a device with that id, name and units.
std::optional<Roofline> measure_roofline(Config config, const std::string& id,
                                         const std::string& name, int units);

}  // namespace hetra::measure
