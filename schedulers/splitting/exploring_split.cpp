#include "splitting/exploring_split.hpp"

#include <algorithm>

namespace hetra::policies {
namespace {

constexpr double probe_part = 1.0 / 16;
constexpr double smallest_part = 1.0 / 64;
// A launch this long is shared without first timing the CPU.
constexpr Index plainly_large = Index{1} << 20;

}  // namespace

bool worth_sharing(double cpu_seconds, const DeviceInfo& device) {
  return cpu_seconds > 8 * device.launch_seconds;
}

ExploringSplit::ExploringSplit(const ReadyWork& work, std::span<const DeviceInfo> devices,
                               std::span<Speed> speeds)
    : work_(work),
      devices_(devices),
      speeds_(speeds),
      elapsed_(devices.size()),
      largest_(devices.size()),
      remaining_{0, work.length()},
      total_cost_(work.cost(remaining_)) {}

// A small launch should not pay for compiling.
bool ExploringSplit::may_join(std::size_t device) const {
  const auto cpu = static_cast<std::size_t>(
      std::ranges::find(devices_, DeviceKind::cpu, &DeviceInfo::kind) - devices_.begin());
  if (!work_.can_run_on(static_cast<int>(device))) return false;
  if (device == cpu || cpu == devices_.size() || !work_.can_run_on(static_cast<int>(cpu)))
    return true;
  if (speeds_[cpu].computing.empty()) return work_.items({0, work_.length()}) >= plainly_large;
  return worth_sharing(speeds_[cpu].computing.value() * total_cost_, devices_[device]);
}

// The device's part of the total speed. One that has yet to report counts as being as fast.
double ExploringSplit::part_of(std::size_t device) const {
  double total = 0;
  for (std::size_t other = 0; other < devices_.size(); ++other) {
    if (other != device && !may_join(other)) continue;
    total += 1 / elapsed_[elapsed_[other].empty() ? device : other].value();
  }
  return 1 / elapsed_[device].value() / total;
}

std::optional<Segment> ExploringSplit::next(int device, int in_flight) {
  const auto index = static_cast<std::size_t>(device);
  const bool measured = !elapsed_[index].empty();
  // With a second chunk in hand, an accelerator copies while it computes.
  const int most_in_flight = measured && devices_[index].kind != DeviceKind::cpu ? 2 : 1;
  if (remaining_.empty() || in_flight >= most_in_flight || !may_join(index)) return std::nullopt;

  const double remaining_cost = work_.cost(remaining_);
  const double filling = static_cast<double>(devices_[index].items_to_fill) /
                         static_cast<double>(work_.items({0, work_.length()}));
  const double least = total_cost_ * std::clamp(filling, smallest_part, 0.25);
  double cost = total_cost_ * probe_part;
  if (measured) {
    const double part = part_of(index);
    cost = remaining_cost * (part == 1 ? 1 : part / 2);
    if (in_flight > 0 && cost < least) return std::nullopt;
  }
  cost = std::max(cost, least);

  // The first device works from the front and the others from the back, which is where the
  // settled split will put them, so much of what they fetch now stays useful.
  Segment chunk = remaining_;
  if (cost < remaining_cost && device == 0) {
    chunk.end = std::max(chunk.begin + 1, work_.position_at(remaining_, cost));
  } else if (cost < remaining_cost) {
    chunk.begin = std::min(chunk.end - 1, work_.position_at(remaining_, remaining_cost - cost));
  }
  remaining_ =
      device == 0 ? Segment{chunk.end, remaining_.end} : Segment{remaining_.begin, chunk.begin};
  return chunk;
}

void ExploringSplit::ended(int device, Segment chunk, ChunkTimes times) {
  const auto index = static_cast<std::size_t>(device);
  const double cost = work_.cost(chunk);
  elapsed_[index].add(std::max(times.elapsed, 1e-9) / cost);
  // The small chunks at the end mostly measure latency.
  if (cost < largest_[index] / 4) return;
  largest_[index] = std::max(largest_[index], cost);
  speeds_[index].computing.add(std::max(times.computing, 1e-9) / cost);
}

}  // namespace hetra::policies
