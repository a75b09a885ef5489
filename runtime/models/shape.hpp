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
struct Stretch {
  double from = 0;
  double to = 1;
  double items = 1;  // in each of the chunks that it runs as

  double size() const { return to - from; }
  double underfill(double items_to_fill) const { return std::max(1.0, items_to_fill / items); }
  // 1 for the same segment, 0 for disjoint ones.
  double likeness(const Stretch& other) const {
    const double common = std::min(to, other.to) - std::max(from, other.from);
    return common > 0 ? common / (std::max(to, other.to) - std::min(from, other.from)) : 0;
  }
};

struct Sample {
  Stretch portion;
  double time = 0;  // seconds of computing, over the cost of the whole launch
  double weight = 1;
};

struct Evidence {
  std::vector<Sample> samples;
  double items_to_fill = 1;     // the device's own guess
  std::size_t product = 0;      // the first device that is identical to it
  bool may_be_unfilled = true;  // beyond that guess
};

class Shape {
 public:
  static constexpr std::size_t bins = 32;
  using Bins = std::array<double, bins>;

  explicit Shape(std::span<const Evidence> devices = {}, bool may_be_uneven = true);

  // In proportion to the time on that device.
  double of(std::size_t device, const Stretch& portion) const;
  double items_to_fill(std::size_t device) const { return items_to_fill_[device]; }
  // The logarithm of the time of the device's last sample, over what uneven work was fitted to it.
  double misfit(std::size_t device) const { return misfits_[device]; }
  // The densest work over the thinnest.
  double unevenness() const;
  bool is_even() const { return is_even_; }

 private:
  Bins density_{};
  Bins before_{};  // the work in earlier bins
  std::vector<double> items_to_fill_;
  std::vector<double> misfits_;
  bool is_even_ = true;
};

}  // namespace hetra::detail
