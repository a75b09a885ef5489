#pragma once

#include <hetra/config.hpp>
#include <hetra/roofline.hpp>

namespace hetra::roofline {

// `config` is that of the runtime which has the device.
Roofline measured(const Config& config, const DeviceInfo& device);

}  // namespace hetra::roofline
