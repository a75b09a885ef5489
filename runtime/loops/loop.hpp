// A series of launches that hand data on to each other, and the cut that they all follow.
//
// A splitter sees one kernel at a time. Each would get its own boundaries, and the data would cross
// the links between any two launches. A Loop instead keeps the recent steps, and now and then plays
// them under other cuts. It changes its cut when that would repay moving the data. It has no thread
// and no clock, and touches no device.
#pragma once

#include <map>
#include <string>

#include "loops/candidates.hpp"
#include "loops/recent_steps.hpp"

namespace hetra::detail {

class Loop {
 public:
  struct Prediction {
    double seconds = 0;  // that a step should add to the loop's time
    double step = 0;     // how many launches there had been
  };
  // How one launch is to run.
  struct Share {
    std::vector<DevicePart> parts;  // none: the policies decide
    Index overlap = 0;
    std::optional<DeviceId> on_trial;
    Prediction prediction;
  };

  // Without a depth, it finds the best one for its halos.
  Loop(LoopMachine machine, std::optional<Index> depth, bool may_fuse)
      : machine_(std::move(machine)), depth_(depth), may_fuse_(may_fuse) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // `unseen` launches like it have run since the last one that came here.
  Share add(LoopStep step, int unseen = 0);
  // Each step that has been added runs between these two calls.
  void began(double now);
  void ended(double now, const Prediction& prediction);
  // The two have turned out to be one loop.
  void absorb(Loop& other);

  const Cut* cut() const { return timeline_ ? &timeline_->cut() : nullptr; }
  // Whether the cut has held long enough for launches to be planned before earlier ones have ended.
  bool is_steady() const { return timeline_ && since_move_ > 2 * kernels(); }
  // The devices that it uses or would like to, which therefore need all of its programs.
  DeviceSet wanted() const { return wanted_; }
  // For --explain.
  const std::string& reason() const { return reason_; }

  const RecentSteps& steps() const { return steps_; }

 private:
  // Predicted and measured seconds of the same steps.
  struct Tally {
    bool is_far_off() const { return steps >= 16 && predicted > 0 && measured > 1.8 * predicted; }

    double from = 0;  // earlier launches do not count, since the data was still moving
    double predicted = 0;
    double measured = 0;
    int steps = 0;
  };

  int kernels() const { return steps_.roles(); }
  DeviceSet survey_devices(LoopSteps steps);
  bool is_worth_a_look(DeviceId id, LoopSteps steps) const;
  void review();
  void learn_from_tally();
  double correction_for(const Cut& cut) const;
  bool is_young() const;
  double with_risk(const TimedCut& timed, LoopSteps steps) const;
  double seconds_to_move(const Cut& next, LoopSteps steps) const;
  bool repays(const TimedCut& next, LoopSteps steps) const;
  void adopt(std::optional<Cut> cut);
  void review_soon();
  void watch_for_drift(const LoopStep& step, double seconds);
  void add_trial(const LoopStep& step, Share& share);

  LoopMachine machine_;
  const std::optional<Index> depth_;
  const bool may_fuse_;
  RecentSteps steps_;
  double launches_ = 0;

  std::optional<Timeline> timeline_;  // of the cut in force
  DeviceSet wanted_;
  int moves_ = 0;
  double last_move_ = 0;  // how many launches there had been, as for the next
  double first_cut_ = 0;
  std::string reason_;
  int since_move_ = 0;     // launches
  int until_review_ = 0;   // launches
  int review_period_ = 0;  // launches
  double seconds_since_review_ = 0;
  double seconds_since_trial_ = 0;
  std::map<const Family*, double> usual_;  // seconds for each unit of cost, at the last review

  int running_ = 0;
  double busy_since_ = 0;
  double busy_seconds_ = 0;
  double busy_at_review_ = 0;
  Tally tally_;
  // Measured over predicted time, for the sets of devices that have been tried.
  std::map<std::uint64_t, double> corrections_;
};

}  // namespace hetra::detail
