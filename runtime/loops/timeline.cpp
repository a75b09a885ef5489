#include "loops/timeline.hpp"

#include <algorithm>

#include "device.hpp"

namespace hetra::detail {
namespace {

// What the host takes to plan and issue one chunk. Sharing a launch multiplies it.
constexpr double chunk_planning_seconds = 3e-6;
// The part of its overhead that a chunk still pays when it is queued behind another.
constexpr double queued_overhead = 0.1;
// The part of its nominal latency that even an empty kernel keeps a card busy.
constexpr double shortest_kernel = 0.2;
// What neighbours lose at each launch by not being in step.
constexpr double sharing_seconds = 2e-6;
constexpr std::size_t most_holdings = 1024;

double cost_before(const LoopStep& step, Index position) {
  const double part = static_cast<double>(position) / static_cast<double>(step.length);
  if (step.cost_before.empty()) return part;
  const double at = part * static_cast<double>(step.cost_before.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(at), step.cost_before.size() - 2);
  return std::lerp(step.cost_before[below], step.cost_before[below + 1],
                   at - static_cast<double>(below));
}

}  // namespace

double LoopMachine::seconds(const LoopStep& step, const DevicePart& part) const {
  const double share = static_cast<double>(part.segment.size()) / static_cast<double>(step.length);
  const FamilyModel& model = step.family->model;
  DeviceId measured = part.device;
  // One of the same product is the best guess there is.
  for (const DeviceId twin : step.able) {
    if (!model[measured].known() && devices[twin].info->name == devices[part.device].info->name)
      measured = twin;
  }
  const DeviceInfo& info = *devices[part.device].info;
  if (!model[measured].known())
    return std::max(share * step.bytes * devices[part.device].seconds_for_each_byte,
                    info.runs_on_host ? 0 : shortest_kernel * info.launch_seconds);
  // A part of no cost still has to be a stretch.
  const double from = std::min(cost_before(step, part.segment.begin), 1 - 1e-9);
  const double to = std::max(cost_before(step, part.segment.end), from + 1e-10);
  const double items = share * static_cast<double>(step.range.size());
  const double modelled = step.cost * model.time_of(measured, {from, to, items});
  // A chunk that left a card mostly idle says little, so until it has had more, it gets the benefit
  // of the doubt.
  const auto filling = static_cast<double>(info.items_to_fill);
  if (proven.contains(part.device) || info.runs_on_host || model[measured].anchor.items >= filling)
    return modelled;
  return std::min(modelled,
                  step.cost * model[measured].time.value() * std::max(1.0, items / filling));
}

// An accelerator that has to wait for the CPU at every launch cannot fuse any, and exchanges with
// other accelerators cut some batches short.
double LoopMachine::left_by_fusing(const Cut& cut) const {
  if (cut.devices().contains(cpu)) return 1;
  return cut.is_shared() ? std::sqrt(fused_traffic) : fused_traffic;
}

Timeline::Timeline(const LoopMachine& machine, Cut cut)
    : machine_(machine),
      cut_(std::move(cut)),
      accelerators_(cut_.devices()),
      clocks_(machine.devices.size()) {
  accelerators_.remove(machine.cpu);
}

double Timeline::seconds() const { return std::max(planning_, std::ranges::max(clocks_)); }

// Between the host and all accelerators of the cut at once. What comes next starts on an idle
// device, and only after a round trip through the host.
double Timeline::crossing(double bytes, int copies, bool is_divided) const {
  double slowest = 0;
  for (const DeviceId id : accelerators_) {
    const LoopDevice& device = machine_.devices[id];
    const double own = is_divided ? bytes * cut_.share_of(id) : bytes;
    slowest = std::max(slowest, device.link->seconds(own, copies) + device.overhead);
  }
  return slowest;
}

// A second launch combines the private copies on one device. Those of several go to the host, which
// is part of the kernel's own overhead if it has been shared before.
double Timeline::combining(const LoopStep& step) const {
  if (!cut_.is_shared()) return 2 * queued_overhead * crossing(0);
  double seconds = crossing(0);
  for (const DeviceId device : accelerators_)
    seconds = std::max(seconds, step.family->model[device].overhead.median_or(0));
  return seconds;
}

// OpenCL cannot copy to one part of a buffer while a kernel uses another.
bool Timeline::has_two_way_links() const {
  return std::ranges::all_of(
      accelerators_, [&](DeviceId id) { return overlaps_copies(*machine_.devices[id].info); });
}

void Timeline::wait_for_all(double seconds) {
  std::ranges::fill(clocks_, this->seconds() + seconds);
}

// A launch is cut into chunks, so that results leave while later inputs are still arriving.
void Timeline::bring_to_host(const Holding& holding, double bytes) {
  if (holding.on_host) return;
  const double whole = crossing(bytes, 1, true);
  wait_for_all(std::max({whole - holding.uploading, whole / 8, crossing(0)}));
}

void Timeline::hand_back() {
  for (auto& [buffer, holding] : holdings_) {
    if (holding.wrapped_bytes == 0) continue;
    bring_to_host(holding, holding.wrapped_bytes);
    holding.move_to(true, Spread::nowhere);
    margins_.forget(buffer);
  }
}

void Timeline::use_on_host(const LoopStep& step) {
  for (const LoopAccess& access : step.accesses) {
    Holding& holding = holdings_[access.buffer];
    if (access.reads) bring_to_host(holding, access.bytes);
    holding.on_host = true;
    if (access.writes) holding.on_devices = Spread::nowhere;
  }
  planning_ = seconds();
}

void Timeline::use_on_devices(const LoopStep& step) {
  const int hops = std::min(accelerators_.size(), 2);
  double uploading = 0;
  for (const LoopAccess& access : step.accesses) {
    Holding& holding = holdings_[access.buffer];
    if (access.is_new) holding.move_to(true, Spread::nowhere);
    // What a growing range reaches for the first time has not moved yet. A device that has
    // the whole loop fetches it ahead, in a few large copies.
    double& most = holding.most_bytes;
    if (step.is_major && most > 0 && access.bytes > most)
      wait_for_all(crossing(access.bytes - most, 2) - (cut_.is_shared() ? 0 : crossing(0, 2)));
    if (step.is_major) most = std::max(most, access.bytes);
    if (access.reduces) wait_for_all(combining(step));
    if (access.reduces && cut_.is_shared()) {
      holding.move_to(false, Spread::nowhere);
      continue;
    }
    const Spread wanted =
        access.is_local() || step.length == 1 ? Spread::in_bands : Spread::everywhere;
    if ((access.reads || access.reduces) && holding.on_devices < wanted) {
      if (!holding.on_host && (hops > 1 || holding.on_devices == Spread::nowhere))
        wait_for_all(crossing(access.bytes, 1, holding.on_devices == Spread::in_bands));
      const double arriving = crossing(access.bytes, 1, wanted == Spread::in_bands);
      wait_for_all(arriving);
      if (holding.on_host && access.is_local() && has_two_way_links())
        uploading += arriving - crossing(0);
      holding.on_devices = cut_.is_shared() ? wanted : Spread::everywhere;
    }
    if (!access.writes && !access.reduces) continue;
    // What is not written in bands has to be exchanged before any of them can be read.
    holding.move_to(false, !cut_.is_shared()            ? Spread::everywhere
                           : wanted == Spread::in_bands ? wanted
                                                        : Spread::nowhere);
  }
  for (const LoopAccess& access : step.accesses) {
    if (access.writes) holdings_[access.buffer].uploading = uploading;
  }
}

// A launch that runs whole on one device fetches what lies in the others' bands, and they fetch
// back what it has written there.
void Timeline::gather_and_scatter(const LoopStep& step, DeviceId device) {
  for (const LoopAccess& access : step.accesses) {
    if (cut_.owner_of(access.from) == device && cut_.owner_of(access.to - 1e-9) == device) continue;
    const int trips = (access.reads ? 1 : 0) + (access.writes ? 1 : 0);
    wait_for_all(trips * std::min(accelerators_.size(), 2) * crossing(access.bytes));
  }
}

Timeline::Played Timeline::play(const LoopStep& step) {
  if (holdings_.size() > most_holdings) holdings_.clear();
  if (step.follows_hand_back) hand_back();
  if (step.follows_wait) {
    wait_for_all(crossing(0));
    planning_ = seconds();
  }
  Played played;
  if (!step.is_on_host()) played.parts = cut_.parts_of(step, machine_.cpu);
  const bool is_whole = played.parts.size() == 1;
  const DeviceId first = played.parts.empty() ? machine_.cpu : played.parts.front().device;
  if (step.is_on_host() || accelerators_.empty() || !cut_.devices().contains(first)) {
    use_on_host(step);
    for (const LoopAccess& access : step.accesses) {
      if (access.writes) margins_.forget(access.buffer);
    }
  } else if (is_whole && cut_.is_shared()) {
    gather_and_scatter(step, first);
  } else {
    use_on_devices(step);
  }
  for (const LoopAccess& access : step.accesses) {
    if (access.is_wrapped) holdings_[access.buffer].wrapped_bytes = access.bytes;
  }
  if (played.parts.size() > 1) {
    const auto advice = margins_.next(step.accesses, step.may_repeat ? cut_.depth : 0);
    played.overlap = advice.overlap;
    // A device in the middle sends to both sides. The second hop begins after the first copy.
    const int sides = cut_.bands.size() > 2 ? 2 : 1;
    if (advice.exchanged > 0) {
      const double exchange =
          crossing(sides * advice.bytes, sides * advice.exchanged) +
          (accelerators_.size() > 1 ? crossing(advice.bytes / advice.exchanged) : 0);
      wait_for_all(exchange);
      exchanging_ += exchange;
    }
  }
  for (const DevicePart& part : played.parts) {
    const Segment all{std::max<Index>(0, part.segment.begin - played.overlap),
                      std::min(step.length, part.segment.end + played.overlap)};
    const double own = machine_.seconds(step, part);
    played.computing = std::max(played.computing, own);
    const bool is_cpu = part.device == machine_.cpu;
    if (!is_cpu) planning_ += chunk_planning_seconds;
    const double left = step.is_major ? machine_.left_by_fusing(cut_) : 1;
    double& clock = clocks_[part.device];
    clock =
        std::max(clock, planning_) + (cut_.is_shared() ? sharing_seconds : 0) +
        left * own * static_cast<double>(all.size()) / static_cast<double>(part.segment.size()) +
        machine_.devices[part.device].overhead * (is_cpu ? 1 : queued_overhead);
  }
  return played;
}

}  // namespace hetra::detail
