#pragma once

#include <hetra/policy.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace hetra::policies {

// One contiguous chunk for each device, in proportion to `shares`.
std::unique_ptr<Splitter> static_splitter(std::vector<double> shares);
std::vector<double> nominal_shares(std::span<const DeviceInfo> devices);

// Learns the shares from the times of earlier chunks. `devices` outlives it.
std::unique_ptr<Splitter> auto_splitter(std::span<const DeviceInfo> devices);

std::unique_ptr<Splitter> random_splitter(int devices, std::uint64_t seed);

}  // namespace hetra::policies
