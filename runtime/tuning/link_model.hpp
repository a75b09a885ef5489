#pragma once

#include <cstddef>

namespace hetra::detail {

// How long a copy to or from one device takes.
class LinkModel {
 public:
  double seconds(std::size_t bytes) const {
    return bytes == 0 ? 0 : latency + static_cast<double>(bytes) * seconds_per_byte_;
  }

  void observe(std::size_t bytes, double seconds) {
    // A small copy says nothing about bandwidth.
    if (bytes < (std::size_t{1} << 18) || seconds <= 0) return;
    seconds_per_byte_ += 0.25 * (seconds / static_cast<double>(bytes) - seconds_per_byte_);
  }

 private:
  static constexpr double latency = 10e-6;
  double seconds_per_byte_ = 1 / 10e9;
};

}  // namespace hetra::detail
