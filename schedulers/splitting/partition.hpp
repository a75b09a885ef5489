// Contiguous segments with which the devices end together.
#pragma once

#include <hetra/policy.hpp>

#include <functional>
#include <optional>
#include <vector>

namespace hetra::policies {

// A segment for each device, which together cover the range. That of an unused device is empty.
using Partition = std::vector<Segment>;

// Some of the devices, at least one, as they are to lie along the range.
using Lineup = std::vector<int>;

// For a segment that is not empty.
using Timing = std::function<double(int device, Segment segment)>;

double makespan(const Partition& partition, const Timing& timing);
Lineup lineup_of(const Partition& partition);

class Partitioner {
 public:
  Partitioner(std::size_t devices, Index length, const Timing& timing)
      : devices_(devices), length_(length), timing_(timing) {}

  // The fastest. Of two that are about as fast it takes the one with fewer devices, which has fewer
  // chances to be late.
  Partition best(Lineup lineup) const;
  // Moves boundaries for as long as that helps. best() takes a longer segment to need longer, but
  // on a device that it leaves unfilled, cheap work beside dear work can shorten it.
  Partition polished(Partition partition) const;

 private:
  Partition best_single(const Lineup& lineup) const;
  Partition balanced(const Lineup& lineup) const;
  std::optional<Partition> by_deadline(const Lineup& lineup, double deadline) const;
  Index furthest_end(int device, Index begin, double deadline) const;

  std::size_t devices_;
  Index length_;
  const Timing& timing_;
};

// `partition` with `segment`, which lies at an end of the range, given to an unused device.
Partition with_room_for(int device, Segment segment, Partition partition);

}  // namespace hetra::policies
