// What has to be in place for a chunk to run.
#pragma once

#include <vector>

#include "launch/workload.hpp"
#include "memory/need.hpp"

namespace hetra::detail {

struct ChunkNeeds {
  std::vector<Need> needs;
  std::vector<int> need_of;  // for each argument; -1 if it has none

  std::size_t bytes() const;
  std::size_t largest_bytes() const;
};

// Whether the device runs code that is generated from the portable body.
bool runs_generated(const Call& call, const DeviceInfo& device);

// Whether the device runs OpenCL C as it stands, which indexes each buffer from its start.
bool runs_source(const Call& call, const DeviceInfo& device);

// What a chunk is part of, and so what is worth allocating with it. Each contains the one before.
struct Surroundings {
  Box3 segment;
  Box3 reach;
};

// Reductions and scratch memory are left out.
ChunkNeeds needs_of(const Workload& workload, const DeviceInfo& device, const Box3& chunk,
                    const Surroundings* around = nullptr);

// How many copies of its reductions generated code gets, given the budget of the device's memory.
Index private_copies(const Workload& workload, const DeviceInfo& device, const Box3& chunk,
                     std::size_t budget, CopyNeeds needs);

// The buffers that private copies are combined into.
std::vector<Need> reduction_targets(const Workload& workload);

// All that an access declares.
Need need_of(const AccessRecord& access);

}  // namespace hetra::detail
