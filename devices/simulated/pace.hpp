// How long simulated operations take.
#pragma once

#include <cstdint>
#include <random>

#include "device.hpp"
#include "simulated/platform.hpp"

namespace hetra::detail {

// Factors that are uniform within 1 ± amplitude. Each stream has its own, so that what one device
// does leaves the times of the others as they were.
class Noise {
 public:
  Noise(double amplitude, std::uint64_t seed, std::uint32_t stream);
  double next();

 private:
  double amplitude_;
  std::mt19937_64 random_;
};

Roof roof_of(const Processor& processor, int count);

// At the stated speed, without the latency.
double roofline_seconds(const Processor& processor, const Demand& demand);

// When work of `seconds` at the stated speed ends, through the changes of speed on its way.
double end_of_work(const Processor& processor, double start, double seconds);

}  // namespace hetra::detail
