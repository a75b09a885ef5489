#pragma once

#include <deque>

#include "issue/issuer.hpp"

namespace hetra::detail {

// Joins the planner to the issuer, for the requests that cannot be planned in one step: those that
// wait for room on a device, and those that give memory to a plain task or back to the program.
// It is used in the strand.
class Stager {
 public:
  using Ended = std::function<void(std::exception_ptr)>;
  // It has to give the Use to the issuer, unless there is an error.
  using Planned = std::function<void(InstructionId use, std::exception_ptr)>;

  Stager(DeviceTable& devices, Executor& executor, Strand& strand, Programs& programs,
         Tracer* tracer, const Config& config);

  Planner& planner() { return planner_; }
  Issuer& issuer() { return issuer_; }
  const Issuer& issuer() const { return issuer_; }
  // Null for the CPU.
  DeviceStore* store(DeviceId device) const { return planner_.store(device); }

  // Plans a Use as soon as there is room. All that conflicts with it has been planned already.
  void stage(DeviceId device, std::vector<Need> needs, Planned planned);
  // Planner::plan_overlapping(), unless others are waiting for room. Each Use has to be issued.
  std::vector<InstructionId> stage_overlapping(std::vector<Use> uses);
  // For a plain task, a host view or a message. If it fails, the data is still where it was.
  void stage_on_host(std::vector<Need> needs, Ended ended);
  // Brings the reads ahead of time, unless something would have to be evicted for them.
  void prefetch(DeviceId device, std::vector<Need> needs, std::function<void()> ended);

  // Whether the host went on to read what devices wrote before. Asked once for each launch.
  enum class HostInterest : std::uint8_t { none, last_time, every_time };
  static HostInterest predict_host_read(BufferState& buffer);

  // Makes the host the only holder of these boxes, or of all wrapped memory that it may write.
  void hand_back(std::vector<BufferPart> parts, Ended ended);
  void hand_back_wrapped(Ended ended);
  void lend(BufferState& buffer);
  const std::vector<std::shared_ptr<BufferState>>& lent() const { return lent_; }
  // From any thread.
  bool anything_lent() { return lent_count_ > 0 || issuer_.pins().has_wrapped(); }

  void discard(BufferState& buffer);
  void when_idle(std::function<void()> then);

 private:
  struct Request {
    Reservation reservation;
    Planned planned;
  };
  struct HostRequest {
    std::vector<Need> needs;
    Ended ended;
  };

  void on_retired(const Instruction& instruction);
  void admit_waiting();
  bool admit(DeviceId device);
  void admit_on_host(HostRequest request);
  void use_on_host(std::vector<Need> needs, Ended ended);

  Planner planner_;
  Issuer issuer_;
  // For room on each device, in order, so that none starves.
  PerDevice<std::deque<std::shared_ptr<Request>>> waiting_;
  std::deque<HostRequest> waiting_for_host_;
  int in_flight_on_host_ = 0;
  bool admitting_ = false;
  bool admit_again_ = false;
  std::vector<std::shared_ptr<BufferState>> lent_;
  std::atomic<int> lent_count_{0};
  std::function<void()> on_idle_;
};

}  // namespace hetra::detail
