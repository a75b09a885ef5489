// What a device lacks of some needs. A null store stands for the host.
#pragma once

#include <span>

#include "plan/device_store.hpp"

namespace hetra::detail {

std::size_t bytes_read(const Need& need);

// What is on its way does not count.
std::size_t missing_bytes(const DeviceStore* here, const Need& need);

// More than 0 until all has arrived.
double seconds_to_stage(const DeviceStore* here, std::span<const Need> needs);

// Whether it has room set aside for any of the need, current or not.
bool has_held(const DeviceStore& here, const Need& need);

// Whether a reduction into the box may be combined on that device. It has to hold the box, or a
// task on the host might be adding to it right now. It must not have combined the last one too,
// since only the host keeps a long series of them accurate.
bool can_fold_on(const DeviceStore& here, BufferState& buffer, const Box3& box);

}  // namespace hetra::detail
