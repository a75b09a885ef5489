#include "splitting/partition.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace hetra::policies {
namespace {

// A device has to shorten the launch by this part to stay in it.
constexpr double least_contribution = 0.01;
constexpr double time_resolution = 1e-3;

Index furthest_end(int device, Segment available, double deadline, const Timing& timing) {
  if (timing(device, available) <= deadline) return available.end;
  Index low = available.begin;
  Index high = available.end;
  while (high - low > std::max<Index>(1, (low - available.begin) >> 12)) {
    const Index middle = low + (high - low) / 2;
    (timing(device, {available.begin, middle}) <= deadline ? low : high) = middle;
    // Nothing so small is worth a chunk, and looking further would take as long again.
    if (low == available.begin && high - low < available.end >> 12) break;
  }
  return low;
}

// Each device in turn takes all that it can finish in time.
std::optional<Partition> partition_by(double deadline, Index length,
                                      const std::vector<bool>& allowed, const Timing& timing) {
  Partition partition;
  partition.reserve(allowed.size());
  Index begin = 0;
  for (std::size_t device = 0; device < allowed.size(); ++device) {
    const Index end =
        allowed[device] && begin < length
            ? furthest_end(static_cast<int>(device), {begin, length}, deadline, timing)
            : begin;
    partition.push_back({std::exchange(begin, end), end});
  }
  return begin == length ? std::optional(partition) : std::nullopt;
}

Partition best_single(Index length, const std::vector<bool>& allowed, const Timing& timing) {
  int best = -1;
  for (int device = 0; device < std::ssize(allowed); ++device) {
    if (!allowed[static_cast<std::size_t>(device)]) continue;
    if (best < 0 || timing(device, {0, length}) < timing(best, {0, length})) best = device;
  }
  return all_on(best, allowed.size(), length);
}

Partition balanced(Index length, const std::vector<bool>& allowed, const Timing& timing) {
  Partition best = best_single(length, allowed, timing);
  if (std::ranges::count(allowed, true) == 1) return best;
  double high = makespan(best, timing);
  // A device that is far better on some part of the range can beat its share of the whole.
  double low = high / (4.0 * static_cast<double>(allowed.size()));
  for (int step = 0; step < 40 && high > low * (1 + time_resolution); ++step) {
    const double deadline = std::sqrt(low * high);
    if (auto partition = partition_by(deadline, length, allowed, timing)) {
      best = std::move(*partition);
      high = makespan(best, timing);
    } else {
      low = deadline;
    }
  }
  return best;
}

}  // namespace

double makespan(const Partition& partition, const Timing& timing) {
  double seconds = 0;
  for (int device = 0; device < std::ssize(partition); ++device) {
    const Segment& segment = partition[static_cast<std::size_t>(device)];
    if (!segment.empty()) seconds = std::max(seconds, timing(device, segment));
  }
  return seconds;
}

int devices_used(const Partition& partition) {
  return static_cast<int>(std::ssize(partition) -
                          std::ranges::count_if(partition, &Segment::empty));
}

Partition all_on(int device, std::size_t devices, Index length) {
  Partition partition(devices, Segment{length, length});
  std::fill_n(partition.begin(), device, Segment{});
  partition[static_cast<std::size_t>(device)].begin = 0;
  return partition;
}

Partition best_partition(Index length, std::vector<bool> allowed, const Timing& timing) {
  const Partition single = best_single(length, allowed, timing);
  Partition best = balanced(length, allowed, timing);
  const double limit = makespan(best, timing) * (1 + least_contribution);
  if (makespan(single, timing) <= limit) return single;
  while (devices_used(best) > 2) {
    const auto size_if_used = [&](const Segment& each) {
      return each.empty() ? length : each.size();
    };
    const auto least = std::ranges::min_element(best, {}, size_if_used) - best.begin();
    for (std::size_t device = 0; device < best.size(); ++device) {
      allowed[device] = !best[device].empty() && std::cmp_not_equal(device, least);
    }
    Partition fewer = balanced(length, allowed, timing);
    if (makespan(fewer, timing) > limit) break;
    best = std::move(fewer);
  }
  return best;
}

Partition with_room_for(int device, Index size, const Partition& partition) {
  const Index length = partition.back().end;
  const Index at = partition[static_cast<std::size_t>(device)].begin;
  const Index begin = std::clamp(at - size / 2, Index{0}, length - size);
  Partition result = partition;
  for (int other = 0; other < std::ssize(result); ++other) {
    Segment& segment = result[static_cast<std::size_t>(other)];
    if (other < device) segment = {std::min(segment.begin, begin), std::min(segment.end, begin)};
    if (other == device) segment = {begin, begin + size};
    if (other > device) {
      segment = {std::max(segment.begin, begin + size), std::max(segment.end, begin + size)};
    }
  }
  return result;
}

}  // namespace hetra::policies
