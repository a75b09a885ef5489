#pragma once

#include <hetra/config.hpp>
#include <hetra/device.hpp>

#include <optional>
#include <vector>

#include "device.hpp"

namespace hetra::detail {

// What a trace says of its run before the first event.
struct TraceSetting {
  struct Device {
    DeviceInfo info;
    std::optional<Roof> roof;
  };

  Config config;
  std::vector<Device> devices;
  int cpu = 0;
};

}  // namespace hetra::detail
