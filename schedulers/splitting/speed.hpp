#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace hetra::policies {

// The median of the last few samples, so that one spike changes nothing.
class Recent {
 public:
  bool empty() const { return count_ == 0; }
  void add(double sample) { samples_[count_++ % samples_.size()] = sample; }

  // Of two, the lower: disturbances only ever add time.
  double value() const {
    const auto [low, high] = std::minmax(samples_[0], samples_[1]);
    if (count_ < samples_.size()) return count_ < 2 ? samples_[0] : low;
    return std::clamp(samples_[2], low, high);
  }

 private:
  std::array<double, 3> samples_{};
  std::size_t count_ = 0;
};

// How fast one device runs one kernel.
struct Speed {
  Recent computing;  // seconds for each unit of cost
  Recent copying;    // the same, for the copies that every launch repeats
};

}  // namespace hetra::policies
