#pragma once

#include <algorithm>

namespace hetra::detail {

// The seconds to add to a device's timer to get the host's clock. An operation is stamped after
// the host issued it and before the host saw it end, which bounds the offset from both sides. The
// estimate moves only when a bound forces it, so it follows drift and does not jitter.
class ClockOffset {
 public:
  // `first` and `last` are the device's stamps, `issued` and `seen` the host's.
  double update(double issued, double first, double last, double seen) {
    const double least = issued - first;
    offset_ = std::min(known_ ? std::max(offset_, least) : least, seen - last);
    known_ = true;
    return offset_;
  }

 private:
  double offset_ = 0;
  bool known_ = false;
};

}  // namespace hetra::detail
