#pragma once

#include <hetra/device.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace hetra::detail {

// One name in a list of devices: `cuda` or `cuda:1`.
struct DeviceName {
  DeviceKind kind = DeviceKind::cpu;
  std::optional<int> index;

  bool matches(const DeviceInfo& device) const {
    return device.kind == kind && index.value_or(device.index) == device.index;
  }
};

// Empty for `auto`. Throws UsageError.
std::vector<DeviceName> parse_device_list(std::string_view list);

}  // namespace hetra::detail
