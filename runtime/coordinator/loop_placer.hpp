// Finds the loops among a program's launches, and has each launch follow its loop's cut. It lives
// in the strand.
#pragma once

#include <atomic>
#include <list>
#include <memory>

#include "coordinator/loop_steps.hpp"
#include "coordinator/sharing.hpp"
#include "loops/loop.hpp"

namespace hetra::detail {

class LoopPlacer {
 public:
  // One launch on its way through here.
  struct Passage {
    LoopStep step;
    std::shared_ptr<Loop> loop;                  // null until it has one
    bool is_governed = false;                    // the loop's cut is to apply to it
    std::optional<Loop::Prediction> prediction;  // once it has begun
  };

  LoopPlacer(const Engine& engine, const Config& config, const PerDevice<LinkModel*>& links,
             std::function<Powers()> powers);

  // Changes nothing, since the launch may yet be postponed. Empty for work that no loop can have.
  // It calls the program's cost and footprint functions, which may throw.
  std::optional<Passage> look_at(const Sharing& sharing);
  // The launch is going to run. Returns whether its loop has told `sharing` how.
  bool begin(Passage& passage, Sharing& sharing, int unseen);
  void end(const Passage& passage);
  // Whether a loop has come to want other devices since the last call.
  bool has_moved() { return std::exchange(has_moved_, false); }

  // The program has called wait(). Any thread may say so.
  void note_hand_back() { has_handed_back_.store(true, std::memory_order_relaxed); }
  // For data that goes to the host. The result is to be called in place of `ended`.
  Sharing::Ended note_host_use(std::span<const Need> needs, Sharing::Ended ended);

 private:
  std::shared_ptr<Loop> loop_for(const LoopStep& step) const;
  // Whether the program has, since the last call.
  bool has_waited();
  void join(const std::shared_ptr<Loop>& loop, LoopStep& step);

  const Engine& engine_;
  const bool chooses_cuts_;
  const bool may_fuse_;
  const std::optional<Index> depth_;
  LoopMachine machine_;
  StepDescriber describer_;
  std::list<std::shared_ptr<Loop>> loops_;  // the latest to be used first
  std::unordered_map<std::uint64_t, std::weak_ptr<Loop>> by_buffer_;
  std::uint64_t newest_buffer_ = 0;
  HaloMargins margins_;  // under a splitter of the user's choice
  std::uint64_t waits_seen_ = 0;
  std::atomic<bool> has_handed_back_{false};
  bool has_moved_ = false;
};

}  // namespace hetra::detail
