#pragma once

#include <hetra/policy.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace hetra::policies {

// The devices outlive a splitter, and `shares` has one entry for each.
std::vector<double> nominal_shares(std::span<const DeviceInfo> devices);

// One contiguous chunk for each device, in proportion to `shares`.
std::unique_ptr<Splitter> static_splitter(std::vector<double> shares);

// Equal chunks, for whichever device is idle.
std::unique_ptr<Splitter> dynamic_splitter(std::span<const DeviceInfo> devices);

// An idle device takes half of its share of what remains, but at least what fills it.
std::unique_ptr<Splitter> hguided_splitter(std::span<const DeviceInfo> devices,
                                           std::vector<double> shares);

// Explores once, and then plans from the forecasts.
std::unique_ptr<Splitter> auto_splitter(const PolicyContext& context);

std::unique_ptr<Splitter> random_splitter(int devices, std::uint64_t seed);

}  // namespace hetra::policies
