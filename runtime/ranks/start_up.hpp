// What ranks settle before they have workers. Every function here blocks until all have called it.
#pragma once

#include <hetra/config.hpp>

#include <memory>

#include "function_ref.hpp"
#include "registry.hpp"
#include "transport.hpp"

namespace hetra::detail {

// Null if this process is on its own. Throws UsageError.
std::shared_ptr<Transport> connect(const Config& config);

// Which ranks have the same cores.
NodeShare share_of_node(Transport& transport, const Config& config);
// The same for a rank that runs by itself, from what the launcher says. It does not block.
NodeShare share_by_launcher();

// Leaves this rank its part of the GPUs that it has selected. Their numbers cannot tell them apart,
// since a batch system may show each rank a different card as number 0.
void share_out_gpus(Transport& transport, const Config& config, Machine& machine);

// Runs `start`, and if it throws on any rank, throws on all.
void start_together(Transport& transport, FunctionRef<void()> start);

// The time on this rank's clock at which the first rank read `own` on its.
double common_origin(Transport& transport, double own);

}  // namespace hetra::detail
