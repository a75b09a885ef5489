#pragma once

#include <hetra/policy.hpp>

#include <cstdint>
#include <memory>

namespace hetra::policies {

// A device with room takes the most urgent work that it can run, and of that the oldest.
std::unique_ptr<Scheduler> priority_scheduler(int devices);

std::unique_ptr<Scheduler> random_scheduler(int devices, std::uint64_t seed);

}  // namespace hetra::policies
