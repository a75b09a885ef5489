// The parts of a report that every timed command has.
#pragma once

#include <hetra/device.hpp>

#include <span>

#include "measure/sample.hpp"
#include "report.hpp"

namespace hetra::cli {

Field seconds_field(double seconds);
Field gflops_field(double flops, double seconds);

// Each device's share of the timed work, and what it was sent for all of `samples`.
Table devices_table(std::span<const DeviceInfo> devices, std::span<const measure::Sample> samples);

}  // namespace hetra::cli
