#pragma once

#include <memory>

#include "cpu/topology.hpp"
#include "device.hpp"
#include "workers.hpp"

namespace hetra::detail {

// The workers as one device, whose memory is the host's. Unlike the other back ends, it may be
// given launches from several threads at once.
std::unique_ptr<Device> make_cpu_device(const Topology& topology, Workers& workers);

}  // namespace hetra::detail
