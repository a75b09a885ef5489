#pragma once

#include <hetra/policy.hpp>

#include <span>
#include <vector>

namespace hetra::policies {

// How long a task takes on a device: its forecast, or before it has one, a guess.
class TaskTimes {
 public:
  explicit TaskTimes(std::span<const DeviceInfo> devices);

  // Tasks that the device runs at once.
  int slots(int device) const;
  double seconds(const ReadyWork& work, int device) const;
  // From the data sheet, and from how the device has compared with it on other tasks.
  double guess(const ReadyWork& work, int device) const;
  void ended(const ReadyWork& work, int device);

 private:
  const DeviceInfo& info(int device) const { return devices_[static_cast<std::size_t>(device)]; }
  double nominal_flops(int device) const {
    return info(device).nominal_gflops * 1e9 / slots(device);
  }

  std::span<const DeviceInfo> devices_;
  std::vector<double> flops_;  // a second, of one slot
};

}  // namespace hetra::policies
