// The limits of each device, measured. Link hetra::roofline.
#pragma once

#include <hetra/device.hpp>

#include <cstdint>
#include <vector>

namespace hetra {

class Runtime;

// Rates are the best that the whole device did in a second.
struct Roofline {
  DeviceInfo device;
  double flops = 0;  // 0 without double precision
  double single_flops = 0;
  double bytes = 0;
  double link_bytes = 0;    // from the host; 0 for the CPU
  double task_seconds = 0;  // what an empty task adds to a chain of them
};

enum class RooflineSource : std::uint8_t {
  cache,  // or else a measurement
  measurement,
  estimate,  // the cache, or else what is typical of such a device; it runs nothing real
};

// One for each of the runtime's devices, from the cache or else measured and stored there. That
// takes about a second for a device, on a runtime of its own, and other work would disturb it.
std::vector<Roofline> rooflines(const Runtime& runtime,
                                RooflineSource source = RooflineSource::cache);

}  // namespace hetra
