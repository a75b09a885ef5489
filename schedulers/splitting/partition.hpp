// Contiguous segments with which the devices end together.
#pragma once

#include <hetra/policy.hpp>

#include <functional>
#include <vector>

namespace hetra::policies {

// A segment for each device, in order along the range. That of an unused device is empty.
using Partition = std::vector<Segment>;

// For a segment that is not empty.
using Timing = std::function<double(int device, Segment segment)>;

double makespan(const Partition& partition, const Timing& timing);
int devices_used(const Partition& partition);
Partition all_on(int device, std::size_t devices, Index length);

// The fastest among the devices that are `allowed`, which is at least one. Of two that are about
// as fast it takes the one with fewer devices, which has fewer chances to be late.
Partition best_partition(Index length, std::vector<bool> allowed, const Timing& timing);

// `partition` with a segment of `size` for a device that had none, at the others' expense.
Partition with_room_for(int device, Index size, const Partition& partition);

}  // namespace hetra::policies
