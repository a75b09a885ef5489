#include "runs/amr.hpp"

namespace hetra::amr {

Outcome run_case(Runtime& runtime, const Example& given, Gather gather,
                 const std::function<void(const Simulation&)>& after_step) {
  Outcome outcome;
  const double start = runtime.seconds();
  Run run(runtime, given, given.physics());
  runtime.wait();
  outcome.setup_seconds = runtime.seconds() - start;

  outcome.steps = measure::sample_of(runtime, [&] { run.finish(after_step); });
  outcome.last = run.simulation().snapshot(gather).get();
  if (runtime.config().as_rank) return outcome;
  auto part = outcome.steps.parts.begin();
  for (const auto& of_rank : runtime.all_gather(run.simulation().updates_by_device())) {
    for (const Index updates : of_rank) (part++)->work = static_cast<double>(updates);
  }
  return outcome;
}

}  // namespace hetra::amr
