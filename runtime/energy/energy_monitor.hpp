#pragma once

#include <hetra/policy.hpp>

#include <condition_variable>
#include <thread>

#include "energy/power_model.hpp"
#include "launch/device_table.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// Reads the devices' meters: for the program, for the trace, and to learn what the policies need
// under --objective. Real meters are slow to read, so a thread of its own does that. Any thread
// may call it.
class EnergyMonitor {
 public:
  // Throws UsageError if the objective needs a meter that is not there.
  EnergyMonitor(DeviceTable& devices, Executor& executor, Tracer* tracer, const Config& config,
                const Machine& machine);

  Energy of(DeviceId device);
  Energy total();
  Powers powers() const;

  // Gives the trace its last figures.
  void finish();

 private:
  struct Mark {
    double time = 0;
    double joules = 0;
    double busy = 0;
  };
  struct Gauge {
    std::unique_ptr<EnergyMeter> meter;
    std::string why_none;
    double share = 1;  // of the counter, if several ranks read it
    double opened = 0;
    Mark latest;
    Mark traced;
    Mark learned;
    PowerModel model;
  };

  bool is_part_of_cpu(DeviceId device) const;
  // These need `meters_mutex_`.
  void open(DeviceId device, const Machine& machine);
  void read(DeviceId device);
  void trace(DeviceId device);
  double sample();
  void publish();

  void watch(const std::stop_token& stop);
  void require_meters();

  DeviceTable& devices_;
  Executor& executor_;
  Tracer* const tracer_;
  const Objective objective_;

  std::mutex meters_mutex_;
  std::condition_variable_any changed_;
  bool are_open_ = false;
  PerDevice<Gauge> gauges_;
  std::atomic<double> next_sample_{0};  // in a simulation

  mutable std::mutex powers_mutex_;
  Powers powers_;
  std::jthread thread_;
};

}  // namespace hetra::detail
