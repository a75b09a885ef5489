// Policies decide where work runs. They are plain logic: the runtime calls them from one thread
// at a time, and tells them the time. A device is named by its place in a list of devices.
#pragma once

#include <hetra/box.hpp>
#include <hetra/device.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace hetra {

// Positions along the dimension in which a launch is split, counted from 0.
struct Segment {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  friend bool operator==(const Segment&, const Segment&) = default;
};

// What a policy can ask about a kernel launch or a task that is ready.
class ReadyWork {
 public:
  virtual ~ReadyWork() = default;

  // The same for all launches of one kernel with the same argument types.
  virtual std::uint64_t kernel() const = 0;
  virtual int priority() const = 0;
  virtual bool can_run_on(int device) const = 0;

  virtual Index length() const = 0;  // 1 for work that cannot be split
  virtual Index items(Segment segment) const = 0;
  // The declared flops plus bytes, or else the number of iterations.
  virtual double cost(Segment segment) const = 0;
  // How long copying what `device` now lacks for `segment` would take.
  virtual double seconds_to_stage(int device, Segment segment) const = 0;

  // The position nearest to that at which the cost from `within.begin` reaches `wanted`.
  Index position_at(Segment within, double wanted) const;
};

struct ChunkTimes {
  double elapsed = 0;    // from handing the chunk out to its end, copies and compiling included
  double computing = 0;  // by the device's own timers
};

// The sharing of one launch. Its chunks must cover [0, length) exactly once.
class Split {
 public:
  virtual ~Split() = default;

  // Asked of each device that can run the launch, at the start and whenever any chunk ends, until
  // it gives nothing. `in_flight` counts the device's chunks that have not ended.
  virtual std::optional<Segment> next(int device, int in_flight) = 0;
  virtual void ended(int /*device*/, Segment /*chunk*/, ChunkTimes /*times*/) {}
  // What the device may be given later. It allocates room for that, but copies only the chunk's.
  virtual Segment reach(int /*device*/, Segment chunk) const { return chunk; }
};

class Splitter {
 public:
  virtual ~Splitter() = default;

  // `work` outlives the result. Several launches can be under way at once.
  virtual std::unique_ptr<Split> split(const ReadyWork& work) = 0;
};

// Places work that runs whole on one device.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual void push(ReadyWork& work) = 0;
  // Asked whenever `device` has room; null if it should stay idle for now.
  virtual ReadyWork* pop(int device) = 0;
};

inline Index ReadyWork::position_at(Segment within, double wanted) const {
  Index low = within.begin;
  Index high = within.end;
  while (high - low > 1) {
    const Index middle = low + (high - low) / 2;
    (cost({within.begin, middle}) < wanted ? low : high) = middle;
  }
  const double short_by = wanted - cost({within.begin, low});
  return short_by <= cost({within.begin, high}) - wanted ? low : high;
}

}  // namespace hetra
