// Policies decide where work runs. They are plain logic: the runtime calls them from one thread
// at a time. A device is named by its place in a list of devices.
#pragma once

#include <hetra/box.hpp>
#include <hetra/config.hpp>
#include <hetra/device.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace hetra {

// Positions along the dimension in which a launch is split, counted from 0.
struct Segment {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  friend bool operator==(const Segment&, const Segment&) = default;
};

// What Hetra expects of a segment on one device, from the times that it has measured.
struct Forecast {
  double seconds = 0;     // launching, computing, and the copies that every launch repeats
  double staging = 0;     // the part of that which brings inputs that change between launches
  double occasional = 0;  // besides: the mean time of copies that only some launches make
  double spread = 0;      // how much the measurements vary, as a part of their mean
  int samples = 0;        // how often the device has been measured
  int age = 0;            // launches since the last of them
  double computing = 0;   // the part of `seconds` in which the device is busy
};

// What --objective asks for, and what the meters have shown of the devices' power.
struct Powers {
  // Of running for so long, if being busy adds so many joules to idling. Lower is better. It is in
  // seconds, so that it grows in proportion to the work under any objective.
  double score(double seconds, double busy_joules) const {
    if (objective == Objective::time) return seconds;
    const double energy = seconds + busy_joules / idle_watts;
    return objective == Objective::energy ? energy : std::sqrt(seconds * energy);
  }

  Objective objective = Objective::time;  // also while a device's power is not yet known
  double idle_watts = 1;                  // of all devices together
  std::vector<double> busy_watts;         // what each adds when all of it computes; none for time
};

// What a policy can ask about a kernel launch or a task that is ready. Only Hetra implements
// it, so it may gain functions.
class ReadyWork {
 public:
  virtual ~ReadyWork() = default;

  // The same for launches of one kernel at about one size, which share their forecasts.
  virtual std::uint64_t family() const = 0;
  // How many launches of the family are likely to come, this one included.
  virtual double launches_to_come() const = 0;
  virtual int priority() const = 0;
  virtual bool can_run_on(int device) const = 0;

  virtual Index length() const = 0;  // 1 for work that cannot be split
  virtual Index items(Segment segment) const = 0;
  // The declared flops plus bytes, or else the number of iterations.
  virtual double cost(Segment segment) const = 0;
  virtual double declared_flops() const = 0;

  // Empty until the device has run the family, in this run or an earlier one.
  virtual std::optional<Forecast> forecast(int device, Segment segment) const = 0;
  // How long copying what `device` now lacks for `segment` would take; 0 once all has arrived.
  virtual double seconds_to_stage(int device, Segment segment) const = 0;
  // How long what `segment` writes would take to cross the link of `device`.
  virtual double seconds_to_send(int device, Segment segment) const = 0;

  // For a scheduler: starts copying the inputs to `device`, if it has memory to spare.
  virtual void prefetch(int device) = 0;
  // Gives --explain the reason for the policy's decision.
  virtual void explain(std::string_view reason) const = 0;

  // The position nearest to that at which the cost from `within.begin` reaches `wanted`.
  Index position_at(Segment within, double wanted) const;
  // Consecutive segments that cover it, with costs in these proportions.
  std::vector<Segment> divided(std::span<const double> shares) const;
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
  // Whether the next launches would be shared in the same way. If so, the splitter may be asked
  // about the next one before this has ended, so that it is queued right behind. And if a short
  // launch is all on the CPU, some dozens like it run there without the splitter being asked.
  virtual bool is_settled() const { return false; }
};

class Splitter {
 public:
  virtual ~Splitter() = default;

  // `work` outlives the result. Several launches can be under way at once.
  virtual std::unique_ptr<Split> split(const ReadyWork& work) = 0;
};

// The order of tasks that only the CPU can run. They never reach a Scheduler.
enum class CpuOrder : std::uint8_t {
  stealing,  // by priority, and otherwise from a deque for each worker: the fastest
  arrival,   // from one queue, as they became ready
  priority,  // from one queue, by priority and then as they became ready
};

// Places work that runs whole on one device.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // `work` lives until it has been popped and has ended.
  virtual void push(ReadyWork& work) = 0;
  // Asked whenever `device` has room; null if it should stay idle for now.
  virtual ReadyWork* pop(int device) = 0;
  // Called before the work that this releases is pushed, unless only one accelerator can run that.
  // Such work is pushed as soon as it can be queued behind this.
  virtual void ended(int /*device*/, ReadyWork& /*work*/) {}
  virtual CpuOrder cpu_order() const { return CpuOrder::stealing; }
};

// What a policy is made from. The devices outlive the policy.
struct PolicyContext {
  // Those of Runtime::devices(). A scheduler also gets the CPU, last, if that is not among them.
  std::span<const DeviceInfo> devices;
  std::function<double()> clock;  // seconds, which in a simulation are virtual
  int ranks = 1;                  // a policy sees only the work and the devices of its own
  std::function<Powers()> powers = [] { return Powers{}; };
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

inline std::vector<Segment> ReadyWork::divided(std::span<const double> shares) const {
  const Segment all{0, length()};
  const double whole = cost(all);
  double sum = 0;
  for (const double share : shares) sum += share;
  std::vector<Segment> segments;
  double so_far = 0;
  Segment last;
  for (const double share : shares) {
    so_far += share;
    last.begin = last.end;
    if (share > 0) {
      last.end =
          so_far == sum ? all.end : std::max(last.begin, position_at(all, whole * so_far / sum));
    }
    segments.push_back(last);
  }
  return segments;
}

}  // namespace hetra
