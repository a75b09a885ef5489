// What a trace says of kernels and of tasks with a Submission.
#pragma once

#include "launch/workload.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

traced::Eligibility traced_eligibility(const Workload& workload);
// It calls the program's cost function, which may throw.
traced::Part traced_part(const Workload& workload, DeviceId device, const Box3& chunk);
// Without its times.
traced::Chunk traced_chunk(const Workload& workload, DeviceId device, const Box3& chunk);

// Has each worker record its share of a launch on the CPU.
void trace_shares(Tracer& tracer, Launch& launch, const traced::Chunk& chunk);

// Makes its CPU function say whether the loops in it were vectorised.
void trace_cpu_code(Tracer& tracer, Submission& submission, TaskId task);

}  // namespace hetra::detail
