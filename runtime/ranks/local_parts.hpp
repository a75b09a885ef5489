#pragma once

#include "workers/launch_intake.hpp"
#include "workers/waits.hpp"

namespace hetra::detail {

// What the code for several ranks uses of this rank's runtime.
struct LocalParts {
  Submitter& submitter;
  LaunchIntake& launches;
  Waits& waits;
  Dispatcher& dispatcher;
  Coordinator& coordinator;
  BufferRegistry& registry;
  Executor& executor;
  bool checking;
  bool has_accelerators;
};

}  // namespace hetra::detail
