#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>

#include "issue/batcher.hpp"
#include "issue/kernel_queues.hpp"
#include "issue/pins.hpp"
#include "launch/device_table.hpp"
#include "plan/planner.hpp"
#include "support/strand.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// A null replica stands for the host.
Copy copy_between(const BufferState& buffer, const Replica* from, const Replica* to,
                  const Box3& box);

// How an instruction went. Its times are on the executor's clock.
struct Retirement {
  Outcome outcome;
  double unblocked = 0;  // when it had been planned, and all the kernels before it had ended
  double staging = 0;    // how long it then had to wait for copies
  double issued = 0;
  double time_ratio = 1;  // it has been fused, and would have taken its time over this by itself
  int queue = 0;
  bool was_alone = false;  // it is a launch that found its device idle
};

// Runs the planner's instructions, each as early as its dependencies allow, so that a device has
// its next kernel before the last has ended.
//
// An instruction is given to its device once each dependency has either retired, or been queued
// with an event that this device can wait for. It retires once it has ended and all of its
// dependencies have retired, so failures are seen in order. Everything here happens in the strand.
class Issuer {
 public:
  using Retired = std::function<void(const Retirement&)>;

  // What a Use is for.
  struct Purpose {
    // Either a launch for the queues of its device,
    std::optional<Launch> launch;
    // or anything else, which starts only when all before it has ended. It may have neither.
    std::function<void(Done)> step;
    // It was planned while a task before it was still running, and is skipped if that spoils its
    // input.
    bool is_ahead = false;
    // To record as it starts. The time that it waits for kernels is left out.
    std::optional<traced::Stall> stall;
    std::optional<Batchable> batchable;  // the launch may be held back, to go with others
    bool may_throw = false;              // the launch runs a variant on an accelerator
    Retired retired;
  };

  // `on_retired` sees every instruction, before its own callback does.
  Issuer(Planner& planner, DeviceTable& devices, Executor& executor, Strand& strand,
         Programs& programs, Tracer* tracer, const Config& config,
         std::function<void(const Instruction&)> on_retired);

  // Takes all that has been planned, and says what this Use is for. Other Uses wait for their turn.
  void issue(InstructionId use, Purpose purpose);
  // The same without a Use. `retired` is called for each copy.
  void issue_copies(const Retired& retired = {});

  // Whether a kernel has failed since forget_failures(), which is for when no launch is under way.
  bool has_failures() const { return !spoilt_.empty(); }
  void forget_failures() { spoilt_.clear(); }

  bool wants_more() const { return std::ranges::any_of(batchers_, &Batcher::wants_more); }
  // A thread has begun or ended a wait, during which it will not complete any batch. Any thread may
  // call these two.
  void note_waiter();
  void forget_waiter() {
    --waiters_;
    ++waits_so_far_;
  }
  // Only those that have ended count, since what is planned during one was submitted before it.
  std::uint64_t waits_so_far() const { return waits_so_far_; }
  std::string explanation() const;

  Pins& pins() { return pins_; }

 private:
  enum class Stage : std::uint8_t { without_purpose, waiting, held, started, ended };

  struct Node {
    const Instruction* instruction = nullptr;
    Purpose purpose;
    Stage stage = Stage::without_purpose;
    std::size_t cleared = 0;  // this many of its dependencies no longer keep it from starting
    int unretired = 0;        // of its dependencies
    std::vector<Dependency> dependents;
    Device* device = nullptr;  // if it goes to a queue that takes events
    EventPointer event;
    std::optional<int> queue;
    bool may_fail = false;  // it runs a variant, or needs the result of one that has not retired
    std::shared_ptr<Pin> pin;
    Box3 carried;  // by a copy: its box and those of the copies that go with it, or none for these
    std::exception_ptr lost_input;  // the error of a copy that it needs
    double arrived = 0;             // when the last copy for it retired
    Ticks unblocked_ticks = 0;
    Retirement result;
  };

  // What a failed kernel was to write.
  struct Spoilt {
    InstructionId by;
    std::uint64_t buffer;
    Box3 box;
  };

  void add_planned(const Retired& retired);
  void advance();
  bool may_start(Node& node);
  bool reads_spoilt_data(const Node& node) const;
  Order order_for(const Node& node) const;
  void start(Node& node);
  void start_launch(Node& node, Done done);
  void start_copy(Node& node, const CopyBox& copy);
  std::vector<InstructionId> take_along(Node& node, const CopyBox& copy);
  Done ender(InstructionId id, bool is_from_driver);
  void retire(Node& node);

  // In issuer_batches.cpp.
  Batcher& batcher_of(const Node& node) {
    return batchers_[index_of(std::get<Use>(node.instruction->action).device)];
  }
  void hold(Node& node);
  void watch_held();
  void release_held(Batcher& batcher, std::string_view why);
  std::optional<Order> order_for(const Bundle& bundle) const;
  void start(Batcher& batcher, Bundle bundle);
  void end(Batcher& batcher, const Bundle& bundle, const Outcome& outcome);

  void account_for(const CopyBox& copy, const Box3& carried, const Outcome& outcome) const;

  Planner& planner_;
  DeviceTable& devices_;
  Executor& executor_;
  Strand& strand_;
  Tracer* const tracer_;
  const std::function<void(const Instruction&)> on_retired_;
  PerDevice<KernelQueues> queues_;
  std::deque<Batcher> batchers_;  // for each device
  std::atomic<int> waiters_{0};
  std::atomic<std::uint64_t> waits_so_far_{0};
  std::atomic<bool> is_holding_{false};
  double last_held_ = 0;
  bool is_timer_set_ = false;
  Pins pins_;
  std::unordered_map<InstructionId, Node> nodes_;
  std::deque<InstructionId> to_look_at_;
  bool is_advancing_ = false;
  std::vector<Spoilt> spoilt_;
};

}  // namespace hetra::detail
