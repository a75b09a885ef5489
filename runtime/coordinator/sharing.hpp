#pragma once

#include <hetra/policy.hpp>

#include <cmath>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/forecaster.hpp"
#include "loops/cut.hpp"

namespace hetra::detail {

// How a loop has one of its launches shared, in place of a policy.
struct Dictation {
  std::vector<DevicePart> parts;
  Index depth = 0;  // later launches may reach this far beyond the parts
  bool is_settled = false;
  bool stays_on_cpu = false;  // the whole loop does
};

// One workload between becoming ready and ending: what policies see of it, and its chunks.
// It lives in the strand.
class Sharing final : public ReadyWork {
 public:
  using Ended = std::function<void(std::exception_ptr)>;

  // These call the program's cost and footprint functions, which may throw.
  Sharing(const Engine& engine, const Workload& workload, Families& families, bool explaining);

  // Whether it may be planned while the tasks before it are running. A policy that is still
  // learning has to see their times first.
  bool may_run_ahead() const;
  // It is a kernel that only one accelerator can run, and that need not overtake others.
  bool leaves_no_choice() const;
  double usual_seconds() const { return forecaster_.family().seconds; }
  // `planned` is called once all of its instructions are, if an accelerator has some.
  void set_start(bool is_ahead, std::function<void()> planned);

  const Workload& workload() const { return workload_; }
  const Family& model_family() const { return forecaster_.family(); }
  bool is_explained() const { return explaining_; }
  // Those that could run it, but lack its program.
  DeviceSet uncompiled() const;
  bool can_start_on(DeviceId device) const {
    return eligible_.contains(device) && !held_back_.contains(device);
  }
  void compile_for(DeviceSet devices);
  // These two are for before run_shared(). Each device also computes `positions` beyond both ends
  // of its segment, if they all get one segment at the start and may repeat each other's work.
  void dictate(Dictation dictation) { dictation_ = std::move(dictation); }
  void set_overlap(Index positions) { overlap_ = positions; }

  // `ended` may destroy this.
  void run_on(DeviceId device, Ended ended);
  void run_shared(Splitter& splitter, Ended ended);
  // Calls `then` once no prefetch is under way.
  void when_quiet(std::function<void()> then);

  // Launches of its family have run on the CPU unseen.
  void count_unseen(int launches) { forecaster_.count_unseen(launches); }
  // Once it has ended: the seconds that it took, if the next ones would also go to the CPU alone.
  std::optional<double> settled_on_cpu() const { return settled_on_cpu_; }

  std::uint64_t family() const override { return forecaster_.family().id; }
  double launches_to_come() const override { return forecaster_.family().launches_to_come(); }
  int priority() const override { return workload_.submission().priority; }
  bool can_run_on(int device) const override {
    return device >= 0 && device < std::ssize(engine_.devices) &&
           eligible_.contains(DeviceId{device});
  }
  Index length() const override { return workload_.length(); }
  Index items(Segment segment) const override { return workload_.chunk(segment).size(); }
  double cost(Segment segment) const override { return workload_.cost(workload_.chunk(segment)); }
  double declared_flops() const override;
  std::optional<Forecast> forecast(int device, Segment segment) const override {
    return can_run_on(device) ? forecaster_.forecast(DeviceId{device}, segment) : std::nullopt;
  }
  double seconds_to_stage(int number, Segment segment) const override;
  double seconds_to_send(int number, Segment segment) const override;
  void prefetch(int number) override;
  void explain(std::string_view reason) const override {
    if (explaining_) reason_ = reason;
  }

 private:
  struct Progress {
    int in_flight = 0;  // assignments
    double cost = 0;
    double busy = 0;
    Index positions = 0;
    std::optional<double> predicted;
  };

  void pass_over_uncompiled(DeviceId device);
  void note_planned();
  void begin(std::function<void()> proceed);
  void advance();
  void claim_positions(Segment segment);
  void assign_all(std::span<const DevicePart> parts);
  Segment reach_of(DeviceId device, Segment segment) const;
  Segment with_overlap(Segment segment) const;
  std::vector<StagedUse> stage_overlapping(std::span<const DevicePart> parts) const;
  void assign(DeviceId device, Segment own, std::optional<StagedUse> staged = {});
  Specialisation specialisation_on(DeviceId device) const;
  void end();
  void give_account(double seconds);

  const Engine& engine_;
  const Workload& workload_;
  const bool explaining_;
  DeviceSet eligible_;
  Forecaster forecaster_;
  mutable std::string reason_;
  std::vector<Need> whole_needs_;  // on the host; schedulers ask about them many times

  int prefetches_ = 0;
  std::function<void()> when_quiet_;

  bool is_ahead_ = false;
  std::function<void()> planned_;
  int unplanned_ = 0;  // assignments
  // Those that lack the program. They are not asked for work until the CPU has shown that the
  // launch is long enough to wait for the compiler, or not at all.
  DeviceSet held_back_;
  DeviceSet passed_over_;
  bool is_awaiting_compiler_ = false;  // its loop wants it on one of those
  Ended ended_;
  std::unique_ptr<Split> split_;
  std::optional<Dictation> dictation_;
  Index overlap_ = 0;
  std::vector<const BufferState*> send_to_host_;
  PerDevice<Progress> progress_;
  std::map<Index, Index> assigned_;  // each segment's end, by its begin
  Index unassigned_;
  double started_ = 0;
  double first_assigned_ = 0;
  double unblocked_ = INFINITY;  // the earliest of its assignments
  std::optional<double> settled_on_cpu_;
  std::exception_ptr error_;
};

}  // namespace hetra::detail
