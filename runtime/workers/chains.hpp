// Takes large launches on the CPU as they become ready, and runs them in tiles together with the
// launches that follow them, where that has proved faster.
//
// No launch is held back for others to come. A program submits far faster than such launches run,
// so while one chain runs, the next one collects in the graph. Only one runs at a time, on all
// cores.
#pragma once

#include <hetra/config.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "executor.hpp"
#include "tiling/account.hpp"
#include "tiling/advisor.hpp"
#include "trace/tracer.hpp"
#include "workers/chain_finder.hpp"
#include "workers/tiling_cache.hpp"

namespace hetra::detail {

class Dispatcher;

class Chains {
 public:
  Chains(Dispatcher& dispatcher, Executor& workers, DeviceTable& devices, const Config& config);

  // For a launch that has become ready. False if the caller has to start it. A small one is taken
  // only if a chain has just released it, since the next chain would end where it is needed.
  bool offer(Task& launch, bool follows_chain) {
    return is_on_ && (follows_chain || is_large(launch)) && accept(launch);
  }
  void note_submission() {
    submitted_.store(submitted_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  // For --explain, once all work has ended.
  std::string explanation() const { return account_.text(); }

 private:
  // Of the launches of one kernel whose sizes are within a factor of two.
  struct History {
    double seconds_for_each_item = 0;  // untiled, on all cores
    bool is_known = false;             // it has been seen in a chain
    int timings = 0;
    double tiled_since_timing = 0;       // seconds
    double paused_launches = 0;          // that are still to run untiled
    std::optional<TileAdvisor> advisor;  // one History of a loop keeps that of the whole loop
    int replans_in_a_row = 0;

    double seconds_for(const Task& launch) const;
  };
  struct Turn : Job {
    Chains* owner = nullptr;
  };

  bool is_large(const Task& launch) const;
  bool accept(Task& launch);
  History& history_of(const Task& launch);

  // Only one thread at a time is in these.
  void take_turn();
  void let_the_program_submit() const;
  bool start_chain();
  bool postpones_first_trial(const std::vector<Task*>& launches);
  bool start_tiled(FoundChain found, std::vector<Task*> major, double began);
  ChosenTiling tiling_for(std::span<Task* const> launches, std::size_t target, History& loop);
  bool start_timed(Task& launch);
  bool claim(Task& launch);
  double untiled_seconds(std::span<Task* const> launches);
  void pause(std::span<Task* const> launches, double seconds);
  void end_turn();

  Dispatcher& dispatcher_;
  Executor& workers_;
  DeviceTable& devices_;
  const bool is_on_;
  const std::size_t forced_bytes_;  // 0: learn
  const bool explaining_;
  Turn turn_;
  std::vector<Task*> ready_;  // those of this turn
  std::vector<Task*> roots_;  // the ready ones among those that it has claimed
  TilingCache tilings_;
  std::vector<TileTarget> targets_;
  bool has_gained_ = false;
  TilingAccount account_;

  std::mutex mutex_;
  std::vector<Task*> offered_;
  bool has_turn_ = false;  // is queued, or has not ended
  std::map<std::pair<const void*, int>, History> histories_;
  std::atomic<std::uint64_t> submitted_{0};
};

}  // namespace hetra::detail
