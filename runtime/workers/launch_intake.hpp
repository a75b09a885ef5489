#pragma once

#include "launch/workload.hpp"
#include "workers/submitter.hpp"

namespace hetra::detail {

// Where among the ranks a task runs, and its step in their common program.
struct Origin {
  RankId runs_on = every_rank;
  std::uint64_t step = 0;
};

// Makes a task of this rank's graph from a Submission.
class LaunchIntake {
 public:
  // `lister` is null unless --emit asks for the kernels' code.
  LaunchIntake(Submitter& submitter, const DeviceTable& devices, const RunMode& mode, Tuner* lister)
      : submitter_(submitter), devices_(devices), mode_(mode), lister_(lister) {}

  // Throws UsageError.
  TaskHandle submit(const Label& label, Submission&& submission, Origin origin = {});
  Analyses& analyses() { return analyses_; }

 private:
  Submitter& submitter_;
  const DeviceTable& devices_;
  const RunMode& mode_;
  Tuner* lister_;
  Analyses analyses_;
};

}  // namespace hetra::detail
