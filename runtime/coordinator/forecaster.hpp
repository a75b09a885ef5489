#pragma once

#include <hetra/policy.hpp>

#include <optional>
#include <vector>

#include "coordinator/assignment.hpp"
#include "coordinator/traffic.hpp"
#include "models/families.hpp"

namespace hetra::detail {

// One launch or task against its family's model: it turns the model into forecasts, and the
// chunks that end into samples.
class Forecaster {
 public:
  Forecaster(const Engine& engine, const Workload& workload, Families& families);

  Family& family() const { return family_; }
  double cost() const { return cost_; }
  std::optional<Forecast> forecast(DeviceId device, Segment segment) const;
  Computation computation(DeviceId device, Segment segment) const;

  // `returned` is how many bytes of its output the host is expected to read. A launch that
  // `is_replayed` repeats the cut of the last step, so where its inputs lie is seldom looked at.
  void begin(double returned, bool is_replayed);
  // `lag` is how long after the launch's first segment this one was handed out.
  void record(DeviceId device, Segment segment, const AssignmentTimes& times, double lag);
  void count_unseen(int launches);
  // Only if every chunk has succeeded.
  void end(double seconds);

 private:
  struct Tally {
    std::vector<Sample> samples;  // the largest first
    Segment largest;
    std::optional<double> staging;  // of the largest
    double refreshing = 0;          // the part of that which whole inputs should take
  };

  Stretch portion_of(Segment segment) const;
  Computation computation(DeviceId device, const Stretch& portion) const;
  void survey_inputs(DeviceId device);
  bool overflows(DeviceId device, double share) const;

  const Engine& engine_;
  const Workload& workload_;
  double cost_;
  double bytes_;
  Family& family_;
  PerDevice<Tally> tallies_;
  mutable std::optional<Volume> working_set_;
};

}  // namespace hetra::detail
