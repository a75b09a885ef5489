// One way to share all the launches of a loop: each device has the same band of every buffer, and
// computes what lies in it.
#pragma once

#include <vector>

#include "loops/step.hpp"

namespace hetra::detail {

struct DevicePart {
  DeviceId device{};
  Segment segment;
};

struct Cut {
  struct Band {
    DeviceId device{};
    double end = 1;  // as a part of the rows; it begins where the one before it ends
  };

  bool is_shared() const { return bands.size() > 1; }
  DeviceSet devices() const;
  DeviceId owner_of(double row) const;
  // The part of the rows that a device has; and the part that changes hands on the way to `other`.
  double share_of(DeviceId device) const;
  double distance_to(const Cut& other) const;

  // They cover the launch in order, and none is empty.
  std::vector<DevicePart> parts_of(const LoopStep& step, DeviceId cpu) const;

  std::vector<Band> bands;
  Index depth = 0;  // of its halos, in positions
};

}  // namespace hetra::detail
