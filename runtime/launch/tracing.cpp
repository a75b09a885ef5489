#include "launch/tracing.hpp"

#include "launch/demand.hpp"

namespace hetra::detail {

traced::Plan traced_plan(const Workload& workload) {
  return {workload.task(), workload.eligible().to_ullong(),
          workload.submission().form == Form::kernel, is_single_precision(workload.submission())};
}

traced::Part traced_part(const Workload& workload, int device, const Box3& chunk) {
  const auto& declared = workload.submission().cost;
  return {workload.task(), device, workload.cost(chunk), declared ? declared(chunk) : Cost{}};
}

traced::Chunk traced_chunk(const Workload& workload, int device, const Box3& chunk) {
  return {.task = workload.task(),
          .device = device,
          .range = chunk,
          .rank = workload.submission().form == Form::kernel ? workload.work().rank : 0};
}

void trace_shares(Tracer& tracer, Launch& launch, const traced::Chunk& chunk) {
  launch.on_share = [&tracer, chunk](int core, double start, double end) {
    tracer.record(chunk.during(start, end, core));
  };
}

}  // namespace hetra::detail
