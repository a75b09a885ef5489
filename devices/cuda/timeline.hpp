#pragma once

#include "common/clock_offset.hpp"
#include "cuda/driver.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// The events around one operation on a stream. Its context must be current.
struct Interval {
  Interval(CUcontext context, CUstream on);  // records the start
  void close() const;                        // records the end

  CUstream stream;
  Owned<CUevent> start;
  Owned<CUevent> end;
  double issued;
};

// Puts the operations of one stream on the host's clock. CUDA gives only the time between two
// events, as a float, so each operation is measured from the one before it to keep the digits.
class Timeline {
 public:
  // Waits for the end of `interval`. Intervals come in the stream's order.
  Outcome finish(Interval& interval);

 private:
  Owned<CUevent> previous_end_;
  double previous_time_ = 0;
  ClockOffset clock_;
};

}  // namespace hetra::detail::cuda
