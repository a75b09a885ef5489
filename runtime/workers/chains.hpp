// Takes large launches on the CPU as they become ready, and runs them in tiles together with the
// launches that follow them, where that has proved faster.
//
// No launch is held back for others to come. A program submits far faster than such launches run,
// so while one chain runs, the next one collects in the graph. Only one runs at a time, on all
// cores.
#pragma once

#include <hetra/config.hpp>

#include <atomic>
#include <mutex>

#include "executor.hpp"
#include "tiling/account.hpp"
#include "trace/tracer.hpp"
#include "workers/chain_history.hpp"
#include "workers/tiling_cache.hpp"

namespace hetra::detail {

class Dispatcher;

class Chains {
 public:
  Chains(Dispatcher& dispatcher, Executor& workers, DeviceTable& devices, Shortcuts& shortcuts,
         const Config& config);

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
  using Major = std::vector<MajorLaunch>;
  struct Turn : Job {
    Chains* owner = nullptr;
  };

  bool is_large(const Task& launch) const;
  bool accept(Task& launch);

  // Only one thread at a time is in these.
  void take_turn();
  void let_the_program_submit() const;
  bool start_chain();
  bool postpones_first_trial(const Major& major);
  bool start_tiled(FoundChain found, Major major, double began);
  std::pair<ChosenTiling, std::size_t> choose_tiling(std::span<Task* const> launches,
                                                     ChainHistory& loop);
  void learn_from(const Major& major, ChainHistory& loop, std::size_t target, double tiled);
  bool start_timed(Task& launch);
  void when_on_host(std::vector<Task*> launches, std::vector<Need> needs,
                    std::function<void()> then);
  bool claim(Task& launch);
  void end_turn();

  Dispatcher& dispatcher_;
  Executor& workers_;
  DeviceTable& devices_;
  Shortcuts& shortcuts_;
  const bool is_on_;
  const std::size_t forced_bytes_;  // 0: learn
  const bool explaining_;
  Turn turn_;
  std::vector<Task*> ready_;  // those of this turn
  std::vector<Task*> roots_;  // the ready ones among those that it has claimed
  TilingCache tilings_;
  ChainHistories histories_;
  std::vector<TileTarget> targets_;
  bool has_gained_ = false;
  TilingAccount account_;

  std::mutex mutex_;
  std::vector<Task*> offered_;
  bool has_turn_ = false;  // is queued, or has not ended
  std::atomic<std::uint64_t> submitted_{0};
};

}  // namespace hetra::detail
