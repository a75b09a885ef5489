#pragma once

#include <hetra/policy.hpp>

#include <algorithm>
#include <span>

#include "splitting/partition.hpp"

namespace hetra::policies {

// The forecasts for one launch, in the forms that planning needs.
class Forecasts {
 public:
  Forecasts(const ReadyWork& ready, std::span<const DeviceInfo> devices, Powers latest)
      : work(ready), powers(std::move(latest)), devices_(devices) {
    for (int device = 0; device < count(); ++device) {
      if (work.forecast(device, {})) known.push_back(device);
    }
  }
  Forecasts(const Forecasts&) = delete;
  Forecasts& operator=(const Forecasts&) = delete;

  int count() const { return static_cast<int>(devices_.size()); }
  Segment all() const { return {0, work.length()}; }
  const DeviceInfo& info(int device) const { return devices_[static_cast<std::size_t>(device)]; }
  bool knows(int device) const { return std::ranges::binary_search(known, device); }
  Forecast of(int device, Segment segment = {}) const {
    return work.forecast(device, segment).value_or(Forecast{});
  }
  Partitioner partitioner(const Timing& timing) const {
    return {devices_.size(), work.length(), timing};
  }
  bool saves_energy() const { return powers.objective != Objective::time; }
  // What the objective makes of it; for time, its makespan.
  double score(const Partition& partition, const Timing& timing) const;
  // The partition with the lowest score, among these devices in this order.
  Partition best(const Lineup& lineup, const Timing& timing) const;
  int fastest_alone() const {
    return std::ranges::min(known, {}, [&](int device) { return settled(device, all()); });
  }

  const ReadyWork& work;
  const Powers powers;
  Lineup known;  // the devices that can run it and have been measured

  // With the data in place, and with it where it is now.
  const Timing settled = [this](int device, Segment segment) {
    return of(device, segment).seconds;
  };
  const Timing moving = [this](int device, Segment segment) {
    const Forecast usual = of(device, segment);
    return usual.seconds + std::max(0.0, work.seconds_to_stage(device, segment) - usual.staging);
  };
  // If the data were to lie at every launch as it does now.
  const Timing as_found = [this](int device, Segment segment) {
    const Forecast usual = of(device, segment);
    return usual.seconds - usual.staging + work.seconds_to_stage(device, segment);
  };
  const Timing occasional = [this](int device, Segment segment) {
    return of(device, segment).occasional;
  };

 private:
  double busy_joules(int device, Segment segment) const;

  std::span<const DeviceInfo> devices_;
};

}  // namespace hetra::policies
