// Runs the launches of one chain tile by tile on the CPU's workers.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>

#include "graph/task.hpp"
#include "launch/private_copies.hpp"
#include "launch/workload.hpp"
#include "tiling/tiling.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

class ChainRun : public std::enable_shared_from_this<ChainRun> {
 public:
  // The tasks have been claimed. They are the first of the tiling's launches, and may be fewer.
  ChainRun(std::span<Task* const> tasks, std::shared_ptr<const Tiling> tiling, DeviceTable& devices,
           const Workers& workers, Tracer* tracer);

  // Returns at once. A worker calls `ended`.
  void start(std::function<void()> ended);
  // After that, in the graph's order: combines the launch's reductions into their buffers, or
  // throws what its kernel threw.
  void finish(std::size_t launch);

 private:
  struct Member {
    const Workload* workload = nullptr;
    std::vector<RawView> views;
    bool reduces = false;
    // A sum runs in whole pieces, and has a result for each. Another reduction has one for a block.
    int piece_dimension = 0;
    std::vector<Index> piece_starts;
    std::vector<PrivateStorage> results;
    std::atomic<bool> is_stopped{false};
    std::exception_ptr error;
  };

  void run_phase(std::size_t phase);
  void run_block(std::size_t phase, std::size_t block);
  static void run_part(Member& member, const Box3& box, PrivateStorage& of_block);
  void stop(std::size_t launch, const std::exception_ptr& error);

  const std::shared_ptr<const Tiling> tiling_;
  DeviceTable& devices_;
  const Workers& workers_;
  Tracer* const tracer_;
  std::deque<Member> members_;
  std::function<void()> ended_;
  std::mutex mutex_;  // for the errors, and the results of blocks
};

}  // namespace hetra::detail
