#pragma once

#include <memory>
#include <vector>

#include "simulated/virtual_executor.hpp"

namespace hetra::detail {

// They run the CPU's code, and tell policies nothing of their speed. `executor` outlives them.
std::unique_ptr<Device> make_simulated_cpu(const Platform& platform, VirtualExecutor& executor);

// Without `holds_data`, they allocate and copy nothing.
std::vector<std::unique_ptr<Device>> make_simulated_gpus(const Platform& platform,
                                                         VirtualExecutor& executor,
                                                         std::uint64_t seed, bool holds_data);

}  // namespace hetra::detail
