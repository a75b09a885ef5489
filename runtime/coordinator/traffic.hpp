// The copies that go with a segment.
#pragma once

#include <span>

#include "coordinator/chunk_run.hpp"
#include "launch/needs.hpp"

namespace hetra::detail {

// Bytes that any segment needs, and those that the segments of a launch divide among them.
struct Volume {
  double common = 0;
  double divided = 0;

  double of(double share) const { return common + divided * share; }
};

// What a device lacks of a segment that it ran in the launch before, and so will lack every time.
struct Survey {
  Volume refreshed;         // whole inputs
  int buffers = 0;          // that many of them
  double exchange = 0;      // seconds for the edges of others
  bool has_unseen = false;  // one of the whole inputs is a buffer that it has never held
};

ChunkNeeds needs_for(const Engine& engine, const Workload& workload, DeviceId device,
                     Segment segment);

Survey survey(const Engine& engine, const Workload& workload, DeviceId device, Segment segment);
Volume working_set(const Engine& engine, const Workload& workload, DeviceId device);
double bytes_written(std::span<const Need> needs);

}  // namespace hetra::detail
