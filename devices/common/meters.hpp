// The counters of real hardware. Both functions throw DeviceError with the reason why there is
// none.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "energy_meter.hpp"

namespace hetra::detail {

// All processor packages under a folder like /sys/class/powercap. The process may use so many
// cores.
std::unique_ptr<EnergyMeter> open_powercap(const std::filesystem::path& folder, int cores);

// An NVIDIA GPU, by the 16 bytes of its UUID.
std::unique_ptr<EnergyMeter> open_nvml(std::string_view uuid);

}  // namespace hetra::detail
