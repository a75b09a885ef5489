#pragma once

#include "models/estimators.hpp"

namespace hetra::detail {

// How long a copy to or from one device takes.
class LinkModel {
 public:
  LinkModel() = default;
  LinkModel(double latency, double bytes_per_second)
      : first_latency_(latency), first_rate_(bytes_per_second) {}

  double latency() const { return latencies_.median_or(first_latency_); }
  double bytes_per_second() const { return 1 / seconds_per_byte_.median_or(1 / first_rate_); }
  double seconds(double bytes, int copies = 1) const {
    return bytes > 0 ? copies * latency() + bytes / bytes_per_second() : 0;
  }
  bool measured() const { return !latencies_.empty() || !seconds_per_byte_.empty(); }

  // A copy is evidence for whichever of the two took most of its time.
  void observe(double bytes, double seconds) {
    if (bytes <= 0 || seconds <= 0) return;
    const double flowing = bytes / bytes_per_second();
    if (bytes <= 4096 || (flowing < seconds / 4 && !seconds_per_byte_.empty() && bytes < 1e5)) {
      latencies_.add(std::max(seconds - flowing, seconds / 2));
    } else if (seconds > 2 * latency() || flowing > seconds) {
      seconds_per_byte_.add(std::max(seconds - latency(), seconds / 2) / bytes);
    }
  }

 private:
  double first_latency_ = 10e-6;
  double first_rate_ = 10e9;
  Recent<9> latencies_;
  Recent<9> seconds_per_byte_;
};

}  // namespace hetra::detail
