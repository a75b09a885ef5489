#include "energy/energy_monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

namespace hetra::detail {
namespace {

// In periods of a counter. A shorter window may have one update more or less than its share.
constexpr double periods_to_learn = 10;
constexpr double periods_to_trace = 5;
constexpr double shortest_real_window = 0.01;
// Some virtual machines have a counter that stands still. A real one moves in these seconds.
constexpr double longest_standstill = 1;
// A simulation may last microseconds or hours, so its windows are a part of its age.
constexpr double virtual_window = 1.0 / 200;
constexpr double shortest_virtual_window = 1e-6;

}  // namespace

EnergyMonitor::EnergyMonitor(DeviceTable& devices, Executor& executor, Tracer* tracer,
                             const Config& config, const Machine& machine)
    : devices_(devices),
      executor_(executor),
      tracer_(tracer),
      objective_(config.objective),
      gauges_(devices.size()) {
  const auto is_card = [&](DeviceId device) {
    return config.simulate.empty() && !devices[device].info().runs_on_host;
  };
  for (const DeviceId device : devices.all()) {
    if (!is_card(device)) open(device, machine);
  }
  are_open_ = std::ranges::none_of(devices.all(), is_card);
  if (config.simulate.empty() && (!are_open_ || gauges_[devices.cpu()].meter)) {
    // A card's meter takes long to open, and the program need not wait for that.
    thread_ = std::jthread([this, &machine](const std::stop_token& stop) {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      machine.bind(-1);
      std::unique_lock lock(meters_mutex_);
      for (const DeviceId device : devices_.all()) {
        if (!devices_[device].info().runs_on_host) open(device, machine);
      }
      are_open_ = true;
      changed_.notify_all();
      lock.unlock();
      watch(stop);
    });
  }
  if (objective_ != Objective::time) require_meters();
  if (tracer == nullptr && objective_ == Objective::time) return;
  executor.watch_clock([this] {
    if (executor_.now() < next_sample_) return;
    const std::scoped_lock lock(meters_mutex_);
    next_sample_ = executor_.now() + sample();
  });
}

bool EnergyMonitor::is_part_of_cpu(DeviceId device) const {
  return device != devices_.cpu() && devices_[device].info().runs_on_host;
}

void EnergyMonitor::open(DeviceId device, const Machine& machine) {
  Gauge& gauge = gauges_[device];
  try {
    if (is_part_of_cpu(device))
      throw DeviceError("it computes on the CPU, whose figure includes it");
    if (!machine.open_meter) throw DeviceError("this machine has no meters");
    gauge.meter = machine.open_meter(devices_[device]);
  } catch (const std::exception& error) {
    gauge.why_none = error.what();
    return;
  }
  gauge.share = device == devices_.cpu() ? 1.0 / machine.ranks_on_node
                                         : 1 / static_cast<double>(devices_.sharers(device));
  gauge.model = PowerModel(gauge.meter->period() == 0);
  gauge.opened = executor_.now();
  gauge.latest = gauge.traced = gauge.learned = {executor_.now(), 0, devices_.busy_seconds(device)};
}

void EnergyMonitor::require_meters() {
  for (const DeviceId device : devices_.all()) {
    Energy energy = of(device);
    for (; energy.joules == 0.0 && energy.meter_seconds > 0; energy = of(device))
      std::this_thread::sleep_for(std::chrono::duration<double>(energy.meter_seconds / 4));
    if (energy.joules || is_part_of_cpu(device)) continue;
    throw UsageError(fmt::format("objective: nothing measures the energy of {}: {}",
                                 devices_[device].info().id(), energy.why_no_joules));
  }
}

void EnergyMonitor::read(DeviceId device) {
  Gauge& gauge = gauges_[device];
  if (!gauge.meter) return;
  try {
    const EnergyMeter::Reading reading = gauge.meter->read();
    if (reading.joules == 0 && gauge.meter->period() > 0 &&
        executor_.now() - gauge.opened > longest_standstill)
      throw DeviceError("its counter does not advance");
    gauge.latest = {executor_.now(), gauge.share * reading.joules,
                    reading.busy.value_or(devices_.busy_seconds(device))};
  } catch (const std::exception& error) {
    gauge.why_none = error.what();
    gauge.meter.reset();
  }
}

void EnergyMonitor::trace(DeviceId device) {
  Gauge& gauge = gauges_[device];
  const Mark& now = gauge.latest;
  if (now.time <= gauge.traced.time) return;
  const Mark before = std::exchange(gauge.traced, now);
  tracer_->record(traced::Power{number_of(device), before.time,
                                (now.joules - before.joules) / (now.time - before.time)});
}

// Returns the seconds until it should be called again.
double EnergyMonitor::sample() {
  double pause = EnergyMeter::longest_pause;
  for (const DeviceId device : devices_.all()) {
    Gauge& gauge = gauges_[device];
    if (!gauge.meter) continue;
    const double period = gauge.meter->period();
    const auto is_due = [&](const Mark& since, double periods) {
      const double window = period > 0
                                ? std::max(periods * period, shortest_real_window)
                                : std::max(virtual_window * since.time, shortest_virtual_window);
      pause = std::min(pause, window);
      return executor_.now() - since.time >= window;
    };
    const bool traces = tracer_ != nullptr && is_due(gauge.traced, periods_to_trace);
    const bool learns = objective_ != Objective::time && is_due(gauge.learned, periods_to_learn);
    if (traces || learns || executor_.now() - gauge.latest.time >= EnergyMeter::longest_pause / 2)
      read(device);
    if (traces) trace(device);
    if (!learns || !gauge.meter) continue;
    const Mark before = std::exchange(gauge.learned, gauge.latest);
    const double seconds = gauge.latest.time - before.time;
    gauge.model.add((gauge.latest.busy - before.busy) / seconds,
                    (gauge.latest.joules - before.joules) / seconds);
  }
  if (objective_ != Objective::time) publish();
  return pause;
}

void EnergyMonitor::publish() {
  Powers powers{objective_, 0};
  for (const DeviceId device : devices_.all()) {
    const bool is_part = is_part_of_cpu(device);
    const auto fit = gauges_[is_part ? devices_.cpu() : device].model.fit();
    if (!fit) return;
    const auto units = [&](DeviceId each) {
      return static_cast<double>(devices_[each].info().compute_units);
    };
    powers.busy_watts.push_back(fit->added * (is_part ? units(device) / units(devices_.cpu()) : 1));
    if (!is_part) powers.idle_watts += fit->idle;
  }
  // Scores are in seconds of idling, which must therefore cost something.
  powers.idle_watts =
      std::max({powers.idle_watts, 1e-3 * std::ranges::max(powers.busy_watts), 1e-9});
  const std::scoped_lock lock(powers_mutex_);
  powers_ = std::move(powers);
}

void EnergyMonitor::watch(const std::stop_token& stop) {
  std::unique_lock lock(meters_mutex_);
  while (!stop.stop_requested())
    changed_.wait_for(lock, stop, std::chrono::duration<double>(sample()), [] { return false; });
}

Energy EnergyMonitor::of(DeviceId device) {
  std::unique_lock lock(meters_mutex_);
  changed_.wait(lock, [&] { return are_open_; });
  const Gauge& gauge = gauges_[device];
  // A card takes long to answer, and would only say the same again.
  if (gauge.meter && (device == devices_.cpu() ||
                      executor_.now() - gauge.latest.time >= gauge.meter->period() / 10))
    read(device);
  if (!gauge.meter) return {.why_no_joules = gauge.why_none};
  return {gauge.latest.joules, gauge.meter->period()};
}

Energy EnergyMonitor::total() {
  Energy sum{0.0};
  for (const DeviceId device : devices_.all()) {
    if (is_part_of_cpu(device)) continue;
    const Energy own = of(device);
    if (!own.joules)
      return {.why_no_joules =
                  fmt::format("{}: {}", devices_[device].info().id(), own.why_no_joules)};
    sum = {sum.joules.value_or(0) + *own.joules, std::max(sum.meter_seconds, own.meter_seconds)};
  }
  return sum;
}

Powers EnergyMonitor::powers() const {
  if (objective_ == Objective::time) return {};
  const std::scoped_lock lock(powers_mutex_);
  return powers_;
}

void EnergyMonitor::finish() {
  thread_ = {};
  executor_.watch_clock(nullptr);
  if (tracer_ == nullptr) return;
  const std::scoped_lock lock(meters_mutex_);
  for (const DeviceId device : devices_.all()) {
    Gauge& gauge = gauges_[device];
    read(device);
    const bool is_too_short =
        gauge.meter && gauge.meter->period() > 0 &&
        (gauge.latest.joules == 0 || devices_.seconds() < periods_to_learn * gauge.meter->period());
    if (gauge.meter && !is_too_short) {
      trace(device);
      tracer_->record(traced::Power{number_of(device), gauge.latest.time, 0});
    } else if (!is_part_of_cpu(device)) {
      tracer_->record(traced::Unmetered{
          number_of(device), is_too_short ? "the run is too short for its meter" : gauge.why_none});
    }
  }
}

}  // namespace hetra::detail
