// Holds a device's launches back for a moment while they repeat a known sequence, so that a whole
// step can be handed on at once: with its pointwise neighbours fused, and on CUDA as one graph.
//
// It holds nothing that a device is waiting for, unless the host would be slower in issuing the
// launches one by one. It lives in the strand.
#pragma once

#include <hetra/config.hpp>

#include <bitset>
#include <list>
#include <unordered_map>

#include "issue/fused_kernels.hpp"
#include "issue/repeats.hpp"

namespace hetra::detail {

// One operation of a device: a launch as it is, a fused one, or a graph of either.
struct Bundle {
  struct Member {
    // The members share the bundle's time in these proportions.
    double weight() const { return seconds * time_ratio; }

    InstructionId id = InstructionId::none;
    double seconds = 0;     // by itself
    double time_ratio = 1;  // that fusing should leave of them
  };

  std::vector<Member> members;
  std::vector<Launch> launches;  // none if the one member runs as it is
  std::list<Call> calls;         // of the fused ones
  FusedKernel* on_trial = nullptr;
  bool ends_batch = false;
};

class Batcher {
 public:
  static constexpr std::string_view waiting_program = "the program waiting";

  // `on_compiled` is called when a fused kernel that it may be waiting for is ready.
  Batcher(DeviceId device, const DeviceTable& devices, Programs& programs, Tracer* tracer,
          const Config& config, std::function<void()> on_compiled);

  // The launch stays where it is until it has ended. Returns why all that is held should go now, or
  // nothing.
  std::string_view hold(InstructionId id, const Launch& launch, const Batchable& about);
  bool is_holding() const { return !held_.empty(); }
  // How long a batch waits for its next launch, if the program has gone off to do something else.
  double patience() const { return always_fuses_ ? 0.1 : 50e-6; }
  // Whether more launches should be planned, so that the next batch is complete in time.
  bool wants_more() const { return is_batching() && (is_holding() || batches_in_flight_ == 1); }

  // Gives up all that it holds, in an order that keeps their dependencies; or nothing, if it has
  // been told to wait for fused kernels. `why` is a literal.
  std::vector<Bundle> release(std::string_view why, bool one_by_one);
  // For each bundle, once it has ended or has been given up.
  void note_end(const Bundle& bundle, std::optional<double> seconds);
  void note_time_alone(const Launch& launch, double seconds);

  // For --explain.
  std::string explanation() const;

 private:
  struct Time {
    double seconds = 0;
    double items = 1;
  };

  bool is_batching() const;
  bool is_learning() const;
  std::string_view why_complete() const;
  std::vector<FusionGroup> groups(bool may_fuse);
  void add_to_account(std::span<const FusionGroup> groups, std::span<FusedKernel* const> kernels,
                      bool is_graph, std::string_view why);

  const DeviceId device_;
  const DeviceTable& devices_;
  Tracer* const tracer_;
  const bool makes_graphs_;
  const bool fuses_;
  const bool always_fuses_;
  const bool explaining_;
  FusionGrouper grouper_;
  FusedKernels fused_;
  std::unordered_map<const Program*, Time> times_;

  std::vector<HeldLaunch> held_;
  double held_seconds_ = 0;
  int batches_in_flight_ = 0;

  Repeats repeats_;
  std::size_t last_phase_ = 0;         // where a batch ends
  std::size_t batches_ = 0;            // since the period was found
  std::size_t launches_examined_ = 0;  // in them, for what could be fused
  // The phases after which a batch must not end, since a group has begun that goes on later.
  std::bitset<Repeats::longest> is_inside_group_;

  int graphs_ = 0;
  std::size_t launches_in_graphs_ = 0;
  std::map<std::string, int> fused_names_;
  std::map<std::string, int> endings_;
};

}  // namespace hetra::detail
