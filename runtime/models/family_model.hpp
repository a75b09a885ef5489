// What has been measured of one kernel at about one size, on each device.
#pragma once

#include <hetra/device.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/estimators.hpp"
#include "models/shape.hpp"
#include "support/device_id.hpp"

namespace hetra::detail {

struct DeviceModel {
  // Forecasts start from the largest segment of the latest launch, whose time is best known, and
  // the Shape only carries that over to others.
  Stretch anchor;
  Level time;                  // of the anchor, as in Sample
  double misfit = 0;           // the part of its logarithm that holds only near the anchor
  std::vector<Sample> others;  // oldest first

  Recent<5> overhead;  // seconds for each chunk, besides computing and copying
  // Inputs that something else rewrites between launches: bytes that any segment needs, and what
  // the whole launch needs beyond those.
  Average refreshed_common;
  Average refreshed_divided;
  Average refreshing;  // the part of the launches that have any
  int refreshed_buffers = 1;
  // Seconds spent waiting for what the other devices wrote in the launch before, such as halos.
  Recent<5> exchange;
  Recent<3> exchange_guess;  // from the links, until it has been measured

  Recent<3> gathering;  // the same for a whole launch, from what other kernels leave

  int samples = 0;
  int age = 0;

  bool known() const { return !time.empty(); }
};

class FamilyModel {
 public:
  explicit FamilyModel(std::span<const DeviceInfo> devices)
      : devices_(devices), models_(devices.size()) {
    refit();
  }

  DeviceModel& operator[](DeviceId device) { return models_[device]; }
  const DeviceModel& operator[](DeviceId device) const { return models_[device]; }

  // Seconds of computing, over the cost of the whole launch. The device is known.
  double time_of(DeviceId device, const Stretch& portion) const;
  double items_to_fill(DeviceId device) const { return shape_.items_to_fill(index_of(device)); }
  double unevenness() const { return shape_.unevenness(); }
  bool is_even() const { return shape_.is_even(); }

  // One launch: each device's samples, the largest first, its cost, and how long it all took.
  void observe(const PerDevice<std::vector<Sample>>& samples, double cost, double seconds);
  // After the models have been changed from outside.
  void refit();

  Average returned;   // bytes that a whole launch on a device would send back to the host
  Average returning;  // the part of the launches that would send any

 private:
  bool observe_device(DeviceId device, std::span<const Sample> samples);

  std::span<const DeviceInfo> devices_;
  PerDevice<DeviceModel> models_;
  Shape shape_;
  bool is_long_ = false;
  double seconds_unfitted_ = 0;  // of the launches whose samples the shape lacks
};

}  // namespace hetra::detail
