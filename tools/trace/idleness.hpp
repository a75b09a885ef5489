// Why each lane was idle, found by one sweep over time.
#pragma once

#include <vector>

#include "trace/activity.hpp"
#include "trace/analysis.hpp"

namespace hetra::trace {

struct Idleness {
  std::vector<DeviceTime> devices;
  std::vector<Time> at_full_window;  // the part of each one's idle time for submission

  // The rest is in elapsed time, for the findings.
  Time unscheduled = 0;  // the program waited, something was ready, and nothing ran
  // A few tasks that cannot be shared ran while their peers waited for a dependency. The loss
  // counts each moment by the part of the peers that did.
  Coverage serial;
  Time serial_loss = 0;
};

Idleness idleness_of(const Activity& activity);

}  // namespace hetra::trace
