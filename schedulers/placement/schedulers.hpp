#pragma once

#include <hetra/policy.hpp>

#include <cstdint>
#include <memory>

namespace hetra::policies {

// From one queue, a device with room takes the oldest work that it can run; the most urgent; or
// of the most urgent few, that for which it lacks the least data.
std::unique_ptr<Scheduler> eager_scheduler(const PolicyContext& context);
std::unique_ptr<Scheduler> priority_scheduler(const PolicyContext& context);
std::unique_ptr<Scheduler> locality_scheduler(const PolicyContext& context);

// Work waits at the device that released it, and idle devices steal.
std::unique_ptr<Scheduler> work_stealing_scheduler(const PolicyContext& context);

// Work goes where it would finish first, queue and copies counted.
std::unique_ptr<Scheduler> heft_scheduler(const PolicyContext& context);

std::unique_ptr<Scheduler> random_scheduler(int devices, std::uint64_t seed);

}  // namespace hetra::policies
