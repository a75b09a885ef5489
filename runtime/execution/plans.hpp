// Plans and host views, as this rank's graph takes them.
#pragma once

#include "graph/task.hpp"

namespace hetra::detail {

// Where among the ranks a task runs, and its step in their common program.
struct Origin {
  int runs_on = every_rank;
  std::uint64_t step = 0;
};

// These throw UsageError.
TaskHandle submit_locally(Core& core, const Label& label, Plan&& plan, Origin origin = {});
TaskHandle open_view_locally(Core& core, SourceLine where, const AccessRecord& access,
                             TaskRef* opened = nullptr);

}  // namespace hetra::detail
