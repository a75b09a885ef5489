// Runs the CPU code of a Workload on the host's own memory.
#pragma once

#include <span>
#include <vector>

#include "device.hpp"
#include "function_ref.hpp"
#include "offload/workload.hpp"

namespace hetra::detail {

std::vector<RawView> host_views(const Plan& plan);

// Calls `body` with reductions and scratch memory replaced by private storage, and if it returns,
// combines the reductions into their buffers.
void with_private_storage(const Plan& plan, std::span<const RawView> views,
                          FunctionRef<void(std::span<const RawView>)> body);

// Makes Work::cpu do all of that itself, for a Plan that does not move any more.
void make_self_contained(Plan& plan, const Core* core);

Launch cpu_launch(const Workload& workload, const Box3& chunk, int cores);

}  // namespace hetra::detail
