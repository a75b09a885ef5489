#include "trace/idleness.hpp"

#include <algorithm>
#include <bit>

#include "trace/rank_loads.hpp"

namespace hetra::trace {
namespace {

using LanesByCause = std::array<std::int64_t, cause_names.size()>;

constexpr std::size_t slot(Cause cause) { return static_cast<std::size_t>(cause); }

template <class Visit>
void for_each_device(std::uint64_t devices, const Visit& visit) {
  for (; devices != 0; devices &= devices - 1) {
    visit(static_cast<DeviceIndex>(std::countr_zero(devices)));
  }
}

class IdleSweep {
 public:
  explicit IdleSweep(const Activity& activity)
      : activity_(activity),
        trace_(activity.trace),
        demands_(trace_.devices.size()),
        ranks_(activity) {
    for (const int lanes : activity.lanes) result_.devices.push_back({.lanes = lanes});
    result_.at_full_window.resize(demands_.size());
    blocked_.resize(demands_.size());
    is_shared_.resize(trace_.names.size());
    for (const Slice& slice : trace_.slices) {
      if (activity.slices[slice.task].size() > 1 || activity.device_of(slice) != trace_.cpu) {
        is_shared_[trace_.tasks[slice.task].name] = true;
      }
    }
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

  std::int64_t count(State state) const { return counts_[static_cast<std::size_t>(state)]; }
  bool is(State state) const { return count(state) > 0; }

  int width(TaskIndex task, DeviceIndex device) const {
    return activity_.is_launch(task) ? activity_.lanes[device] : 1;
  }

  void apply(const Change& change) {
    const std::int64_t step = change.step;
    if (trace_.ranks > 1) ranks_.apply(change);
    counts_[static_cast<std::size_t>(change.state)] += step;
    if (change.state == State::running) {
      const Slice& slice = trace_.slices[change.subject];
      demands_[activity_.device_of(slice)].running += step;
      running_slices_ ^= change.subject;
      if (slice.lane == programs_worker_) on_programs_worker_ += step;
      if (slice.range != none && is_shared_[trace_.tasks[slice.task].name]) running_chunks_ += step;
    } else if (change.state == State::stalled) {
      const Stall& stall = trace_.stalls[change.subject];
      demands_[stall.device].stalled[static_cast<std::size_t>(stall.kind)] +=
          step * width(stall.task, stall.device);
      if (stall.kind == StallKind::data) data_stalls_ += step;
    } else if (change.state == State::ready || change.state == State::submittable) {
      const auto member = change.state == State::ready ? &Demand::ready : &Demand::submittable;
      for_each_device(trace_.tasks[change.subject].devices, [&](DeviceIndex device) {
        demands_[device].*member += step * width(change.subject, device);
      });
    }
  }

  // Of a lane that no work of its own device accounts for.
  Cause general_cause() const {
    if (is(State::running)) return Cause::dependency;
    if (is(State::copying) || data_stalls_ > 0) return Cause::data;
    if (is(State::compiling) || is(State::stalled)) return Cause::compilation;
    if (is(State::ready)) return Cause::scheduling;
    return is(State::live) ? Cause::dependency : Cause::submission;
  }

  bool program_holds_its_core() const {
    return !is(State::program_waits) && on_programs_worker_ == 0;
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
    if (device == trace_.cpu && trace_.ranks > 1) {
      blame(Cause::scheduling, ranks_.totals().could_start);
      blame(Cause::submission, ranks_.totals().held);
      blame(Cause::other_ranks, ranks_.totals().lacking);
      blame(general == Cause::scheduling ? Cause::other_ranks : general, idle);
      return lanes;
    }
    // Ready work gets the program's core last.
    const bool is_held = device == trace_.cpu && program_holds_its_core() && idle > 0;
    const std::int64_t placed = blame(Cause::scheduling, std::min(demand.ready, idle - is_held));
    const std::int64_t held = is_held && (demand.ready > placed || general == Cause::scheduling);
    blame(Cause::submission, std::max(held, demand.ready - placed + demand.submittable));
    blame(general, idle);
    return lanes;
  }

  void account(Interval interval) {
    const Time length = interval.length();
    const Cause general = general_cause();
    if (general == Cause::scheduling && is(State::program_waits)) result_.unscheduled += length;
    for (DeviceIndex device = 0; device < demands_.size(); ++device) {
      DeviceTime& time = result_.devices[device];
      const std::int64_t busy = std::min<std::int64_t>(demands_[device].running, time.lanes);
      const LanesByCause idle = causes(device, time.lanes - busy, general);
      time.busy += busy * length;
      for (std::size_t i = 0; i < idle.size(); ++i) time.idle[i] += idle[i] * length;
      if (is(State::window_full)) {
        result_.at_full_window[device] += idle[slot(Cause::submission)] * length;
      }
      blocked_[device] = static_cast<double>(idle[slot(Cause::dependency)]) / time.lanes;
    }
    if (const double blocked = blocked_peers(); blocked >= 0.5) {
      result_.serial.add(interval);
      serial_loss_ += blocked * static_cast<double>(length);
    }
  }

  // The part of its peers that a bottleneck holds up, or 0 if there is none.
  double blocked_peers() const {
    const std::int64_t running = count(State::running);
    if (running == 0 || running_chunks_ > 0) return 0;
    if (running == demands_[trace_.cpu].running) {
      if (running > std::max(1, activity_.lanes[trace_.cpu] / 4)) return 0;
      double most = 0;
      for (DeviceIndex device = 0; device < demands_.size(); ++device) {
        if (activity_.computing[device].length() > 0) most = std::max(most, blocked_[device]);
      }
      return most;
    }
    if (running > 1) return 0;
    // The peers of an accelerator are the others that could have run its task.
    const TaskIndex task = trace_.slices[running_slices_].task;
    const std::uint64_t peers = trace_.tasks[task].devices & ~device_bit(trace_.cpu);
    double blocked = 0;
    for_each_device(peers, [&](DeviceIndex device) { blocked += blocked_[device]; });
    return peers == 0 ? 0 : blocked / std::popcount(peers);
  }

  const Activity& activity_;
  const Trace& trace_;
  LaneIndex programs_worker_ = none;
  std::vector<Demand> demands_;
  RankLoads ranks_;
  std::vector<bool> is_shared_;  // by name: not a kernel that only ever runs on one worker
  std::array<std::int64_t, static_cast<std::size_t>(State::window_full) + 1> counts_{};
  std::vector<double> blocked_;       // the part of each device that waits for a dependency
  std::uint32_t running_slices_ = 0;  // their exclusive or, which tells the one if it is alone
  std::int64_t on_programs_worker_ = 0;
  std::int64_t running_chunks_ = 0;
  std::int64_t data_stalls_ = 0;
  double serial_loss_ = 0;
  Idleness result_;
};

}  // namespace

Idleness idleness_of(const Activity& activity) { return IdleSweep(activity).sweep(); }

}  // namespace hetra::trace
