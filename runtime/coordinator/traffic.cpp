#include "coordinator/traffic.hpp"

#include <algorithm>

#include "plan/whereabouts.hpp"

namespace hetra::detail {
namespace {

// From the bytes of a segment and of its first position.
Volume volume_from(const Workload& workload, Segment segment, double bytes, double first_bytes) {
  const auto share_of = [&](Segment part) {
    return workload.cost(workload.chunk(part)) / workload.cost(workload.call().range);
  };
  const double first_share = share_of({segment.begin, segment.begin + 1});
  const double further = share_of(segment) - first_share;
  if (further <= 0) return {0, bytes / first_share};
  const double divided = std::max(0.0, bytes - first_bytes) / further;
  return {std::max(0.0, first_bytes - divided * first_share), divided};
}

}  // namespace

ChunkNeeds needs_for(const Engine& engine, const Workload& workload, DeviceId device,
                     Segment segment) {
  const Box3 chunk = workload.chunk(segment);
  return needs_of(workload, engine.devices[device].info(), chunk);
}

Survey survey(const Engine& engine, const Workload& workload, DeviceId device, Segment segment) {
  const DeviceStore* here = engine.stager.store(device);
  Survey result;
  std::vector<const BufferState*> refreshed;
  std::vector<Need> edges;
  double bytes = 0;
  for (Need& need : needs_for(engine, workload, device, segment).needs) {
    const auto missing = static_cast<double>(missing_bytes(here, need));
    if (missing > 0.9 * static_cast<double>(bytes_read(need))) {
      bytes += missing;
      refreshed.push_back(need.buffer);
      result.has_unseen = result.has_unseen || (here != nullptr && !has_held(*here, need));
    } else if (missing > 0) {
      edges.push_back(std::move(need));
    }
  }
  result.exchange = seconds_to_stage(here, edges);
  result.buffers = static_cast<int>(refreshed.size());
  if (refreshed.empty()) return result;

  double first_bytes = 0;
  for (const Need& need :
       needs_for(engine, workload, device, {segment.begin, segment.begin + 1}).needs) {
    if (std::ranges::count(refreshed, need.buffer) == 0) continue;
    first_bytes += static_cast<double>(bytes_read(need));
  }
  result.refreshed = volume_from(workload, segment, bytes, first_bytes);
  return result;
}

Volume working_set(const Engine& engine, const Workload& workload, DeviceId device) {
  const auto bytes = [&](Segment segment) {
    return static_cast<double>(needs_for(engine, workload, device, segment).bytes());
  };
  const Segment all{0, workload.length()};
  return volume_from(workload, all, bytes(all), bytes({0, 1}));
}

double bytes_written(std::span<const Need> needs) {
  std::size_t bytes = 0;
  for (const Need& need : needs) {
    for (const Box3& box : need.writes) bytes += need.buffer->bytes(box);
  }
  return static_cast<double>(bytes);
}

}  // namespace hetra::detail
