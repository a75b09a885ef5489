#include "trace/idleness.hpp"

#include <algorithm>
#include <bit>

#include "trace/changes.hpp"

namespace hetra::trace {
namespace {

using LanesByCause = std::array<std::int64_t, cause_names.size()>;

constexpr std::size_t slot(Cause cause) { return static_cast<std::size_t>(cause); }

class IdleSweep {
 public:
  explicit IdleSweep(const Activity& activity)
      : activity_(activity), trace_(activity.trace), demands_(trace_.devices.size()) {
    for (const int lanes : activity.lanes) result_.devices.push_back({.lanes = lanes});
    result_.at_full_window.resize(demands_.size());
    const auto worker = std::ranges::find(trace_.lanes, Role::worker, &Lane::role);
    programs_worker_ = static_cast<LaneIndex>(worker - trace_.lanes.begin());
  }

  Idleness sweep() && {
    Time now = activity_.run.start;
    for (const Change& change : changes_of(activity_)) {
      if (change.time > now) account({now, change.time});
      now = change.time;
      apply(change);
    }
    account({now, activity_.run.end});
    result_.serial_loss = static_cast<Time>(serial_loss_);
    return std::move(result_);
  }

 private:
  // In lanes of one device.
  struct Demand {
    std::int64_t running = 0;
    std::array<std::int64_t, stall_names.size()> stalled{};
    std::int64_t ready = 0;
    std::int64_t submittable = 0;
  };

  std::int64_t& count(State state) { return counts_[static_cast<std::size_t>(state)]; }
  bool is(State state) const { return counts_[static_cast<std::size_t>(state)] > 0; }

  int width(TaskIndex task, DeviceIndex device) const {
    return activity_.is_launch(task) ? activity_.lanes[device] : 1;
  }

  void apply(const Change& change) {
    const std::int64_t step = change.step;
    count(change.state) += step;
    if (change.state == State::running) {
      const Slice& slice = trace_.slices[change.subject];
      demands_[activity_.device_of(slice)].running += step;
      if (slice.lane == programs_worker_) on_programs_worker_ += step;
      const bool is_on_one_worker =
          activity_.slices[slice.task].size() == 1 && activity_.device_of(slice) == trace_.cpu;
      if (slice.range != none && !is_on_one_worker) running_chunks_ += step;
    } else if (change.state == State::stalled) {
      const Stall& stall = trace_.stalls[change.subject];
      demands_[stall.device].stalled[static_cast<std::size_t>(stall.kind)] +=
          step * width(stall.task, stall.device);
      if (stall.kind == StallKind::data) data_stalls_ += step;
    } else if (change.state == State::ready || change.state == State::submittable) {
      const auto member = change.state == State::ready ? &Demand::ready : &Demand::submittable;
      for (auto rest = trace_.tasks[change.subject].devices; rest != 0; rest &= rest - 1) {
        const auto device = static_cast<DeviceIndex>(std::countr_zero(rest));
        demands_[device].*member += step * width(change.subject, device);
      }
    }
  }

  // Of a lane that no work of its own device accounts for.
  Cause general_cause() const {
    if (is(State::running)) return Cause::dependency;
    if (is(State::copying) || data_stalls_ > 0) return Cause::data;
    if (is(State::compiling) || is(State::stalled)) return Cause::compilation;
    if (is(State::ready)) return is_program_in_the_way() ? Cause::submission : Cause::scheduling;
    return is(State::live) ? Cause::dependency : Cause::submission;
  }

  bool program_holds_its_core() const {
    return !is(State::program_waits) && on_programs_worker_ == 0;
  }
  bool is_program_in_the_way() const {
    return activity_.lanes[trace_.cpu] == 1 && program_holds_its_core() &&
           demands_[trace_.cpu].ready > 0;
  }

  LanesByCause causes(DeviceIndex device, std::int64_t idle, Cause general) const {
    const Demand& demand = demands_[device];
    LanesByCause lanes{};
    const auto blame = [&](Cause cause, std::int64_t most) {
      const std::int64_t taken = std::min(idle, most);
      lanes[slot(cause)] += taken;
      idle -= taken;
      return taken;
    };
    blame(Cause::data, demand.stalled[static_cast<std::size_t>(StallKind::data)]);
    blame(Cause::compilation, demand.stalled[static_cast<std::size_t>(StallKind::compilation)]);
    // Ready work gets the program's core last.
    const bool is_held = device == trace_.cpu && program_holds_its_core() && idle > 0;
    const std::int64_t placed = blame(Cause::scheduling, std::min(demand.ready, idle - is_held));
    blame(Cause::submission, demand.ready - placed + demand.submittable);
    blame(general, idle);
    return lanes;
  }

  void account(Interval interval) {
    const Time length = interval.length();
    const Cause general = general_cause();
    if (general == Cause::scheduling) result_.unscheduled += length;
    double blocked = 0;  // the greatest part of a device that does work at some time
    for (DeviceIndex device = 0; device < demands_.size(); ++device) {
      DeviceTime& time = result_.devices[device];
      const std::int64_t busy = std::min<std::int64_t>(demands_[device].running, time.lanes);
      const LanesByCause idle = causes(device, time.lanes - busy, general);
      time.busy += busy * length;
      for (std::size_t i = 0; i < idle.size(); ++i) time.idle[i] += idle[i] * length;
      if (is(State::window_full)) {
        result_.at_full_window[device] += idle[slot(Cause::submission)] * length;
      }
      if (activity_.computing[device].length() > 0) {
        blocked =
            std::max(blocked, static_cast<double>(idle[slot(Cause::dependency)]) / time.lanes);
      }
    }
    if (is_serial() && blocked >= 0.5) {
      result_.serial.add(interval);
      serial_loss_ += blocked * static_cast<double>(length);
    }
  }

  // At most a quarter of the workers run, or one, and nothing else does.
  bool is_serial() const {
    const std::int64_t workers = demands_[trace_.cpu].running;
    return running_chunks_ == 0 && workers > 0 &&
           workers == counts_[static_cast<std::size_t>(State::running)] &&
           workers <= std::max(1, activity_.lanes[trace_.cpu] / 4);
  }

  const Activity& activity_;
  const Trace& trace_;
  LaneIndex programs_worker_ = none;
  std::vector<Demand> demands_;
  std::array<std::int64_t, static_cast<std::size_t>(State::window_full) + 1> counts_{};
  std::int64_t on_programs_worker_ = 0;
  std::int64_t running_chunks_ = 0;
  std::int64_t data_stalls_ = 0;
  double serial_loss_ = 0;
  Idleness result_;
};

}  // namespace

Idleness idleness_of(const Activity& activity) { return IdleSweep(activity).sweep(); }

}  // namespace hetra::trace
