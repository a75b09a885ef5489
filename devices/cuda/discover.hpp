#pragma once

#include "device.hpp"

namespace hetra::detail {

// Never throws. The devices' host threads will run on the cores that the caller may use now.
Discovery discover_cuda(const DiscoveryOptions& options);

}  // namespace hetra::detail
