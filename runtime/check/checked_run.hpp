// Checking mode. These throw UsageError for what they find.
#pragma once

#include <vector>

#include "launch/workload.hpp"

namespace hetra::detail {

// Notes what a workload that is about to start will write. Returns, for each argument, the boxes
// of its view that it may read although they were never written.
std::vector<std::vector<Box3>> note_start(const Workload& workload);
void note_host_view(const Label& label, const AccessRecord& access);

// Runs the CPU code on this thread, a chunk at a time, with views that report each index.
void run_checked(const Workload& workload, const Core* core);

}  // namespace hetra::detail
