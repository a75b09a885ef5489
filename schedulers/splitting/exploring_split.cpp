#include "splitting/exploring_split.hpp"

#include <algorithm>
#include <cmath>

#include "splitting/portions.hpp"

namespace hetra::policies {
namespace {

constexpr double probe_part = 1.0 / 16;
constexpr double smallest_part = 1.0 / 64;
// A launch this long is shared without first timing the CPU.
constexpr Index plainly_large = Index{1} << 22;

std::size_t cpu_among(std::span<const DeviceInfo> devices) {
  return static_cast<std::size_t>(std::ranges::find(devices, DeviceKind::cpu, &DeviceInfo::kind) -
                                  devices.begin());
}

}  // namespace

bool worth_trying(const ReadyWork& work, double seconds, const DeviceInfo& device) {
  // The latency is only a guess, and could be twice the truth.
  const double most_gain = seconds - device.launch_seconds / 2;
  return most_gain > 0 && most_gain * work.launches_to_come() > device.compile_seconds;
}

double ExploringSplit::Runner::speed() const {
  Lap sum;
  for (const Lap& lap : std::span(laps).last(std::min<std::size_t>(laps.size(), 3))) {
    sum = {sum.cost + lap.cost, sum.seconds + lap.seconds};
  }
  return sum.cost / std::max(sum.seconds, 1e-9);
}

ExploringSplit::ExploringSplit(const ReadyWork& work, std::span<const DeviceInfo> devices)
    : work_(work),
      devices_(devices),
      runners_(devices.size()),
      remaining_{0, work.length()},
      total_cost_(work.cost(remaining_)) {
  const auto cpu = static_cast<int>(cpu_among(devices));
  if (cpu == std::ssize(devices) || !work.can_run_on(cpu) ||
      work.items(remaining_) >= plainly_large) {
    cpu_seconds_ = INFINITY;
  }
  if (const auto known = work.forecast(cpu, remaining_)) cpu_seconds_ = known->seconds;
}

// A small launch should not pay for compiling.
bool ExploringSplit::may_join(std::size_t device) const {
  if (!work_.can_run_on(static_cast<int>(device))) return false;
  return device == cpu_among(devices_) || runners_[device].has_begun ||
         (cpu_seconds_ && worth_trying(work_, *cpu_seconds_, devices_[device]));
}

// The device's part of the total speed. One that has yet to report counts as being as fast.
double ExploringSplit::part_of(std::size_t device) const {
  double total = 0;
  for (std::size_t other = 0; other < devices_.size(); ++other) {
    if (may_join(other)) total += runners_[runners_[other].laps.empty() ? device : other].speed();
  }
  return runners_[device].speed() / total;
}

std::optional<Segment> ExploringSplit::next(int device, int in_flight) {
  const auto index = static_cast<std::size_t>(device);
  Runner& runner = runners_[index];
  const bool measured = !runner.laps.empty();
  // With a second chunk in hand, an accelerator copies while it computes.
  const int most_in_flight = measured && devices_[index].kind != DeviceKind::cpu ? 2 : 1;
  if (remaining_.empty() || in_flight >= most_in_flight || !may_join(index)) return std::nullopt;
  // In a range too short for all, those that have never run go first.
  if (!runner.has_begun && work_.forecast(device, {})) {
    for (std::size_t other = 0; other < devices_.size(); ++other) {
      const bool is_unknown = !work_.forecast(static_cast<int>(other), {});
      if (is_unknown && may_join(other) && !runners_[other].has_begun) return std::nullopt;
    }
  }

  const double remaining_cost = work_.cost(remaining_);
  const double filling = static_cast<double>(devices_[index].items_to_fill) /
                         static_cast<double>(work_.items({0, work_.length()}));
  const double most_least = 0.5 / static_cast<double>(devices_.size());
  const double least = total_cost_ * std::min(std::max(filling, smallest_part), most_least);
  double cost = total_cost_ * std::min(probe_part, most_least);
  if (measured) {
    const double part = part_of(index);
    cost = remaining_cost * (part == 1 ? 1 : part / 2);
    if (in_flight > 0 && cost < least) return std::nullopt;
  }
  cost = std::max(cost, least);
  runner.has_begun = true;
  // The first device works from the front and the others from the back, which is where the
  // settled split will put them, so much of what they fetch now stays useful.
  return device == 0 ? take_front(work_, remaining_, cost) : take_back(work_, remaining_, cost);
}

void ExploringSplit::ended(int device, Segment chunk, ChunkTimes times) {
  const auto index = static_cast<std::size_t>(device);
  const double cost = work_.cost(chunk);
  runners_[index].laps.push_back({cost, times.elapsed});
  if (index == cpu_among(devices_)) cpu_seconds_ = times.computing * total_cost_ / cost;
}

}  // namespace hetra::policies
