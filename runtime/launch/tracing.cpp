#include "launch/tracing.hpp"

#include "launch/demand.hpp"
#include "support/cpu_code.hpp"

namespace hetra::detail {

traced::Eligibility traced_eligibility(const Workload& workload) {
  return {workload.task(), workload.eligible().bits(), workload.submission().form == Form::kernel,
          is_single_precision(workload.submission())};
}

traced::Part traced_part(const Workload& workload, DeviceId device, const Box3& chunk) {
  const auto& declared = workload.submission().cost;
  return {workload.task(), number_of(device), workload.cost(chunk),
          declared ? declared(chunk) : Cost{}, declared ? Cost{} : counted_cost(workload, chunk)};
}

traced::Chunk traced_chunk(const Workload& workload, DeviceId device, const Box3& chunk) {
  return {.task = workload.task(),
          .device = number_of(device),
          .range = chunk,
          .rank = workload.submission().form == Form::kernel ? workload.call().rank : 0};
}

void trace_cpu_code(Tracer& tracer, Submission& submission, TaskId task) {
  if (!submission.call.cpu) return;
  // The first piece speaks for all.
  submission.call.cpu = [&tracer, task, run = std::move(submission.call.cpu),
                         is_seen = std::make_shared<std::atomic<bool>>()](
                            const Box3& chunk, std::span<const RawView> views) {
    if (is_seen->load(std::memory_order_relaxed) || is_seen->exchange(true))
      return run(chunk, views);
    CpuCodeWatch watch;
    run(chunk, views);
    if (!watch.verdict().empty()) tracer.record(traced::CpuCode{task, watch.verdict()});
  };
}

void trace_shares(Tracer& tracer, Launch& launch, const traced::Chunk& chunk) {
  launch.on_share = [&tracer, chunk](int core, double start, double end) {
    tracer.record(chunk.during(start, end, core));
  };
}

}  // namespace hetra::detail
