// How the successive launches of each kernel were shared between the devices.
#pragma once

#include <vector>

#include "trace/analysis.hpp"

namespace hetra::trace::report {

struct Split {
  NameIndex name = none;
  std::vector<double> shares;  // for each launch as they were submitted, one for each device
};

struct Splits {
  std::vector<Split> busiest;
  std::size_t count = 0;  // of kernels with a launch that ran on several devices
};

Splits find_splits(const Trace& trace, const Analysis& analysis);

}  // namespace hetra::trace::report
