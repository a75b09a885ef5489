#pragma once

#include <hetra/policy.hpp>

#include <functional>
#include <memory>
#include <vector>

#include "coordinator/chunk_run.hpp"
#include "coordinator/pipeline.hpp"

namespace hetra::detail {

struct AssignmentTimes {
  double unblocked = 0;  // when it had been handed out, and the kernels before it had ended
  double elapsed = 0;
  int chunks = 0;  // 0 if the times say nothing of the next launch
  double staging = 0;
  double computing = 0;
  std::optional<double> overhead;  // of one chunk
};

// A segment that a policy has given to a device. It runs as several chunks where that lets
// copies overlap kernels, or where it would not fit in the device's memory at once.
class Assignment : public std::enable_shared_from_this<Assignment> {
 public:
  using Ended = std::function<void(std::exception_ptr, const AssignmentTimes&)>;

  struct Terms {
    const Workload* workload = nullptr;
    DeviceId device{};
    Segment segment;
    Segment reach;
    DeviceSet fallbacks;  // for a chunk that turns out not to fit
    std::vector<const BufferState*> send_to_host;
    Computation expected;
    bool is_ahead = false;
    std::function<void()> planned;    // called once all of its chunks are, unless one fails first
    std::optional<StagedUse> staged;  // then it is one chunk
    bool is_routine = false;
  };

  // `ended` runs in the strand, and never before this returns.
  static void start(const Engine& engine, Terms terms, Ended ended);

  Assignment(const Engine& engine, Terms terms, Ended ended);

 private:
  Index pipeline_step() const;
  Segment next_chunk() const;
  void feed();
  void run(DeviceId device, Segment segment, DeviceSet fallbacks);
  std::exception_ptr with_context(std::exception_ptr error, DeviceId device) const;

  const Engine& engine_;
  Terms terms_;
  Ended ended_;
  double started_;
  Index cursor_;
  Index step_ = 0;
  int in_flight_ = 0;
  int unplanned_ = 0;
  AssignmentTimes times_;
  bool is_atypical_ = false;  // another device stood in, or a library started up
  std::exception_ptr error_;
};

// Whether the data of that segment could be on the device at once.
bool fits(const Engine& engine, const Workload& workload, DeviceId device, Segment segment);

}  // namespace hetra::detail
