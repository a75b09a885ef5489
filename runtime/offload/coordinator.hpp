#pragma once

#include <hetra/config.hpp>
#include <hetra/policy.hpp>

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "offload/chunk_run.hpp"

namespace hetra::detail {

// Everything that involves a device's memory: it splits or places ready work, and moves data. It
// is driven by completions and runs in a strand, so no CPU task can keep a device waiting.
// Its functions may be called from any thread, and their callbacks run in the strand.
class Coordinator {
 public:
  using Ended = std::function<void(std::exception_ptr)>;

  struct Ticket {
    const Workload* workload = nullptr;
    int priority = 0;
    std::function<bool()> claim;  // false: it is not to run after all, and `ended` is not called
    Ended ended;
  };

  Coordinator(DeviceTable& devices, const Config& config, const Strand::Function& prepare_thread);
  ~Coordinator();
  // Joins the strand's thread. All work has ended.
  void stop();

  void execute(Ticket ticket);
  void stage_on_host(std::vector<Need> needs, Ended ended);

  bool anything_lent() const { return lends_queued_ > 0 || stager_.anything_lent(); }
  void hand_back_wrapped(Ended ended);
  void hand_back(std::vector<Stager::Part> parts, Ended ended);
  // Wrapped memory that devices hold has become writable.
  void lend(std::shared_ptr<BufferState> buffer);
  void discard(std::shared_ptr<BufferState> buffer);

  DeviceUsage usage(int device) const;

 private:
  class Execution;
  using Executions = std::list<Execution>;

  void admit(Execution& execution);
  void place_ready_work();
  void begin(Execution& execution, std::optional<int> device);
  void advance_split(Execution& execution);
  void assign(Execution& execution, int device, Segment segment);
  void end(Execution& execution);

  DeviceTable& devices_;
  Strand strand_;
  Stager stager_;
  Programs programs_;
  Engine engine_;
  std::unique_ptr<Splitter> splitter_;
  std::unique_ptr<Scheduler> scheduler_;
  Executions executions_;
  std::vector<int> placed_;  // for each device, the unsplit work that it has in hand
  std::atomic<int> lends_queued_{0};
};

}  // namespace hetra::detail
