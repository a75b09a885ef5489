// How the time of a chunk depends on which part of the launch it is:
//
//   time = the device's speed x the work in the chunk x max(1, items that fill it / items)
//
// The work need not follow the declared cost. How it lies along the range is the same on every
// device, so all their samples go into one fit.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace hetra::detail {

// A segment, with its ends as parts of the launch's declared cost.
struct Portion {
  double from = 0;
  double to = 1;
  double items = 1;  // in each of the chunks that it runs as

  double size() const { return to - from; }
  // 1 for the same segment, 0 for disjoint ones.
  double likeness(const Portion& other) const {
    const double common = std::min(to, other.to) - std::max(from, other.from);
    return common > 0 ? common / (std::max(to, other.to) - std::min(from, other.from)) : 0;
  }
};

struct Sample {
  Portion portion;
  double time = 0;  // seconds of computing, over the cost of the whole launch
  double weight = 1;
};

struct Evidence {
  std::vector<Sample> samples;
  double items_to_fill = 1;  // the device's own guess
};

class Shape {
 public:
  static constexpr std::size_t bins = 32;

  Shape() = default;
  explicit Shape(std::span<const Evidence> devices);

  // In proportion to the time on that device.
  double of(std::size_t device, const Portion& portion) const;
  bool is_even() const { return is_even_; }

 private:
  std::array<double, bins> density_{};
  std::array<double, bins> before_{};  // the work in earlier bins
  std::vector<double> items_to_fill_;
  bool is_even_ = true;
};

}  // namespace hetra::detail
