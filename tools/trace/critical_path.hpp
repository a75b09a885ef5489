#pragma once

#include "trace/activity.hpp"
#include "trace/analysis.hpp"

namespace hetra::trace {

// The longest path on a machine with unlimited workers, where copies and submissions are free.
CriticalPath critical_path(const Activity& activity);

}  // namespace hetra::trace
