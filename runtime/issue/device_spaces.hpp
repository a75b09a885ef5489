// The runtime's devices, as the planner and the trace see their memory.
#pragma once

#include "launch/device_table.hpp"
#include "plan/device_store.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// For the constructor of Planner.
std::vector<std::unique_ptr<MemorySpace>> spaces_of(DeviceTable& devices, Tracer* tracer);

traced::BufferName traced_name(const BufferState& buffer);

}  // namespace hetra::detail
