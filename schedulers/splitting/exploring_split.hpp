#pragma once

#include <hetra/policy.hpp>

#include <span>
#include <vector>

namespace hetra::policies {

// Whether launches that take this long without the device could repay finding out about it.
bool worth_trying(const ReadyWork& work, double seconds, const DeviceInfo& device);

// A first launch: guided self-scheduling, in which a device takes half of its part of what
// remains, by the speed that it has shown in its last three chunks.
class ExploringSplit final : public Split {
 public:
  ExploringSplit(const ReadyWork& work, std::span<const DeviceInfo> devices);

  std::optional<Segment> next(int device, int in_flight) override;
  void ended(int device, Segment chunk, ChunkTimes times) override;

 private:
  struct Runner {
    struct Lap {
      double cost = 0;
      double seconds = 0;
    };
    std::vector<Lap> laps;
    bool has_begun = false;

    double speed() const;  // cost a second, copies included
  };

  bool may_join(std::size_t device) const;
  double part_of(std::size_t device) const;

  const ReadyWork& work_;
  std::span<const DeviceInfo> devices_;
  std::vector<Runner> runners_;
  Segment remaining_;
  double total_cost_;
  std::optional<double> cpu_seconds_;  // for the whole launch
};

}  // namespace hetra::policies
