// Times work by its runtime's own clock, which in a simulation is virtual.
#pragma once

#include <hetra/ownership.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace hetra {
class Runtime;
}

namespace hetra::measure {

// The energy between two readings.
struct Joules {
  // Empty without a meter, or if it has not been updated often enough in that time.
  std::optional<double> value() const;

  double counted = 0;
  double updates = 0;  // of the slowest meter; 0 if one is missing
};

// What one device did.
struct Part {
  double work = 0;
  double end = 0;  // from the sample's start; 0 if the device took no part
  std::uint64_t bytes_received = 0;
  std::uint64_t bytes_sent = 0;
  Joules joules;
};

struct Sample {
  double seconds = 0;
  std::vector<Part> parts;  // in the order of Runtime::devices(), rank after rank
  MessageCount messages;    // of all ranks; under --as-rank, of the one
  MessageCount received;    // only under --as-rank
  Joules joules;            // of all devices and ranks

  // The first device's finishing time over the last's, among those that took part.
  double balance() const;
  // Of the work. They add up to 1 even where there was nothing to do.
  std::vector<double> shares() const;
  // Over the devices' links, in both directions. A copy between two devices crosses two links.
  std::uint64_t bytes_moved() const;
};

// Times `submit` and the wait for its tasks. Ranks start together, and all get the same.
Sample sample_of(Runtime& runtime, const std::function<void()>& submit);

// One sample, or `repeat` of them after a warm-up.
std::vector<Sample> samples_of(std::optional<int> repeat, const std::function<Sample()>& run);

// The median of the times, and the mean of the work, the bytes and the joules.
Sample typical(std::span<const Sample> samples);

}  // namespace hetra::measure
