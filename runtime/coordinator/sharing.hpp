#pragma once

#include <hetra/policy.hpp>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cmath>
#include "coordinator/forecaster.hpp"

namespace hetra::detail {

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
  double usual_seconds() const { return forecaster_.family().seconds; }
  // `planned` is called once all of its instructions are, if an accelerator has some.
  void set_start(bool is_ahead, std::function<void()> planned);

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
  double seconds_to_stage(int device, Segment segment) const override;
  double seconds_to_send(int device, Segment segment) const override;
  void prefetch(int device) override;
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
  void assign(DeviceId device, Segment segment);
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
  Ended ended_;
  std::unique_ptr<Split> split_;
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
