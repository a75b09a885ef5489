#pragma once

#include <hetra/policy.hpp>

#include <span>
#include <vector>

#include "splitting/speed.hpp"

namespace hetra::policies {

// Whether a launch that takes the CPU this long could repay bringing in that device.
bool worth_sharing(double cpu_seconds, const DeviceInfo& device);

// The first launches of a kernel: guided self-scheduling, in which a device takes half of its part
// of what remains, by the speed that it has shown so far. It fills in `speeds`.
class ExploringSplit final : public Split {
 public:
  ExploringSplit(const ReadyWork& work, std::span<const DeviceInfo> devices,
                 std::span<Speed> speeds);

  std::optional<Segment> next(int device, int in_flight) override;
  void ended(int device, Segment chunk, ChunkTimes times) override;

 private:
  bool may_join(std::size_t device) const;
  double part_of(std::size_t device) const;

  const ReadyWork& work_;
  std::span<const DeviceInfo> devices_;
  std::span<Speed> speeds_;
  std::vector<Recent> elapsed_;  // seconds for each unit of cost in this launch, copies included
  std::vector<double> largest_;  // the cost of the chunk behind each device's speed
  Segment remaining_;
  double total_cost_;
};

}  // namespace hetra::policies
