// Runs the CPU code of a Workload on the host's own memory.
#pragma once

#include <span>
#include <vector>

#include "device.hpp"
#include "function_ref.hpp"
#include "launch/workload.hpp"
#include "workers.hpp"

namespace hetra::detail {

std::vector<RawView> host_views(const Submission& submission);

// Makes the hand-written variants throw if they submit or wait.
void forbid_runtime_calls(Submission& submission, const Core* core);

// Runs the chunk on this thread, with private storage for its reductions and scratch memory.
void run_on_this_thread(const Workload& workload, const Box3& chunk);

// The chunk for the CPU device, in enough pieces that cores which end early can help the others.
Launch cpu_launch(const Workload& workload, const Box3& chunk, int cores);

// A brief launch is too short to be worth queueing. Its thread runs it there and then, with the
// workers that are idle, as an OpenMP loop would. Returns how many threads are worth having for
// it, or 0 if it is not known to be brief.
int threads_if_brief(const Workload& workload, int cores);
void run_briefly(const Workload& workload, Workers& workers, int threads);

}  // namespace hetra::detail
