#pragma once

#include "device.hpp"

namespace hetra::detail {

// Never throws. Devices that are the host's CPU come last, so `include_host` changes no index.
// The first call in a process starts PoCL's threads, which keep that call's count and affinity.
Discovery discover_opencl(const DiscoveryOptions& options);

}  // namespace hetra::detail
