// Sizes are doubles, so that an absurd request cannot overflow into a plausible one.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hetra::apps {

// The bytes that this process can still take: the least of what the machine, the process's cgroups
// and its resource limits leave. `root` holds proc/ and sys/.
double available_memory(const std::filesystem::path& root = "/");

// Says "needs ... but ..." if `bytes` would not fit.
std::optional<std::string> shortage_of(double bytes, double available = available_memory());

}  // namespace hetra::apps
