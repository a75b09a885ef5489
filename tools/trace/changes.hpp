// A run as the moments at which something begins or ends, for a sweep over time.
#pragma once

#include <cstdint>
#include <vector>

#include "trace/activity.hpp"

namespace hetra::trace {

enum class State : std::uint8_t {
  running,      // of a slice
  stalled,      // of a stall
  ready,        // of a task that is neither running, stalled nor waiting
  submittable,  // of a task that lacks only its submission
  live,         // some task is submitted and has not ended
  copying,
  compiling,
  program_waits,
  window_full,
};

struct Change {
  Time time;
  std::uint32_t subject;  // the slice, stall, task or waiting thread
  State state;
  std::int8_t step;  // 1 or -1
};

// In order of time, and within the run.
std::vector<Change> changes_of(const Activity& activity);

}  // namespace hetra::trace
