#include "splitting/partition.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hetra::policies {
namespace {

// A device has to shorten the launch by this part to stay in it.
constexpr double least_contribution = 0.01;
constexpr double time_resolution = 1e-3;

}  // namespace

double makespan(const Partition& partition, const Timing& timing) {
  double seconds = 0;
  for (int device = 0; device < std::ssize(partition); ++device) {
    const Segment& segment = partition[static_cast<std::size_t>(device)];
    if (!segment.empty()) seconds = std::max(seconds, timing(device, segment));
  }
  return seconds;
}

Lineup lineup_of(const Partition& partition) {
  Lineup lineup;
  for (int device = 0; device < std::ssize(partition); ++device) {
    if (!partition[static_cast<std::size_t>(device)].empty()) lineup.push_back(device);
  }
  std::ranges::sort(lineup, {},
                    [&](int d) { return partition[static_cast<std::size_t>(d)].begin; });
  return lineup;
}

Index Partitioner::furthest_end(int device, Index begin, double deadline) const {
  if (timing_(device, {begin, length_}) <= deadline) return length_;
  Index low = begin;
  Index high = length_;
  // To a 4096th of the segment, or, while it is empty, of the range.
  while (high - low > std::max<Index>(1, (low > begin ? low - begin : length_) >> 12)) {
    const Index middle = low + (high - low) / 2;
    (timing_(device, {begin, middle}) <= deadline ? low : high) = middle;
  }
  return low;
}

// Each device in turn takes all that it can finish in time.
std::optional<Partition> Partitioner::by_deadline(const Lineup& lineup, double deadline) const {
  Partition partition(devices_);
  Index begin = 0;
  for (const int device : lineup) {
    const Index end = furthest_end(device, begin, deadline);
    if (end > begin) partition[static_cast<std::size_t>(device)] = {std::exchange(begin, end), end};
    if (end == length_) return partition;
  }
  return std::nullopt;
}

Partition Partitioner::best_single(const Lineup& lineup) const {
  const int device = std::ranges::min(lineup, {}, [&](int d) { return timing_(d, {0, length_}); });
  Partition partition(devices_);
  partition[static_cast<std::size_t>(device)] = {0, length_};
  return partition;
}

Partition Partitioner::balanced(const Lineup& lineup) const {
  Partition best = best_single(lineup);
  if (lineup.size() == 1) return best;
  double high = makespan(best, timing_);
  // Together they may hold data that none could alone, so the gain has no natural limit.
  double low = high / 1e4;
  for (int step = 0; step < 40 && high > low * (1 + time_resolution); ++step) {
    const double deadline = std::sqrt(low * high);
    if (auto partition = by_deadline(lineup, deadline)) {
      best = std::move(*partition);
      high = makespan(best, timing_);
    } else {
      low = deadline;
    }
  }
  return best;
}

Partition Partitioner::best(Lineup lineup) const {
  Partition single = best_single(lineup);
  Partition best = balanced(lineup);
  const double limit = makespan(best, timing_) * (1 + least_contribution);
  if (makespan(single, timing_) <= limit) return single;
  for (lineup = lineup_of(best); lineup.size() > 2; lineup = lineup_of(best)) {
    lineup.erase(std::ranges::min_element(
        lineup, {}, [&](int device) { return best[static_cast<std::size_t>(device)].size(); }));
    Partition fewer = balanced(lineup);
    if (makespan(fewer, timing_) > limit) break;
    best = std::move(fewer);
  }
  return best;
}

Partition Partitioner::polished(Partition partition) const {
  const Lineup lineup = lineup_of(partition);
  const double scale = makespan(partition, timing_);
  // Unlike the maximum, this also rewards relieving one of two devices that are equally late.
  const auto lateness = [&](int device, Segment segment) {
    return std::pow(timing_(device, segment) / scale, 64);
  };
  const auto shift = [&](std::size_t place, Index by) {
    const int one = lineup[place - 1];
    const int other = lineup[place];
    Segment& first = partition[static_cast<std::size_t>(one)];
    Segment& second = partition[static_cast<std::size_t>(other)];
    const Index boundary = first.end + by;
    if (boundary <= first.begin || boundary >= second.end) return false;
    if (lateness(one, {first.begin, boundary}) + lateness(other, {boundary, second.end}) >=
        lateness(one, first) + lateness(other, second)) {
      return false;
    }
    first.end = second.begin = boundary;
    return true;
  };
  for (Index step = length_ / 32; step > length_ / 2048; step /= 2) {
    bool moved = true;
    for (int sweep = 0; sweep < 8 && std::exchange(moved, false); ++sweep) {
      for (std::size_t place = 1; place < lineup.size(); ++place) {
        moved = shift(place, step) || shift(place, -step) || moved;
      }
    }
  }
  return partition;
}

Partition with_room_for(int device, Segment segment, Partition partition) {
  for (Segment& other : partition) {
    if (segment.begin == 0) {
      other.begin = std::max(other.begin, segment.end);
    } else {
      other.end = std::min(other.end, segment.begin);
    }
    if (other.empty()) other = {};
  }
  partition[static_cast<std::size_t>(device)] = segment;
  return partition;
}

}  // namespace hetra::policies
