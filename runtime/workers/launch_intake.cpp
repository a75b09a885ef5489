#include "workers/launch_intake.hpp"

#include "launch/tracing.hpp"

namespace hetra::detail {
namespace {

constexpr ClosureType workload_type{
    nullptr, [](void* closure) { static_cast<Workload*>(closure)->~Workload(); }};

}  // namespace

TaskHandle LaunchIntake::submit(const Label& label, Submission&& submission, Origin origin) {
  Task& task =
      submitter_.draft(TaskKind::planned, label, submission.accesses.size(), sizeof(Workload));
  std::ranges::uninitialized_copy(submission.accesses, task.accesses());
  task.priority = submission.priority;
  task.runs_on = origin.runs_on;
  task.step = origin.step;
  try {
    if (Tracer* tracer = task.dispatcher->tracer()) trace_cpu_code(*tracer, submission, task.id());
    const auto* workload =
        new (task.closure) Workload(std::move(submission), task.id(), task.label, devices_,
                                    analyses_, task.dispatcher->core(), mode_);
    task.closure_type = &workload_type;
    task.can_run_ahead = devices_.has_accelerators() && !workload->stays_with_workers() &&
                         !mode_.checking &&
                         std::ranges::none_of(task.accesses(), [](const AccessRecord& access) {
                           return access.weak || access.mode == Mode::commute;
                         });
    if (task.can_run_ahead) task.extras();
    if (Tracer* tracer = task.dispatcher->tracer()) tracer->record(traced_eligibility(*workload));
    if (lister_ != nullptr) lister_->list(*workload);
  } catch (...) {
    submitter_.abandon(task);
    throw;
  }
  task.dispatcher->chains().note_submission();
  return submitter_.submit(task);
}

}  // namespace hetra::detail
