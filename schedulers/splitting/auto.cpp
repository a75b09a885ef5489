#include <algorithm>
#include <cmath>
#include <map>

#include "splitting/exploring_split.hpp"
#include "splitting/fixed_split.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

// A gain below this is as likely to be noise, and chasing it would keep data moving.
constexpr double least_gain = 0.03;
// A kernel that is launched again is expected to be launched at least this often.
constexpr double least_horizon = 32;

// What is known of one kernel at one size.
struct History {
  std::vector<Speed> speeds;
  std::vector<Segment> segments;  // of the last settled launch
  double launches = 0;
};

// A launch at a settled split, which refines the speeds.
class SettledSplit final : public FixedSplit {
 public:
  SettledSplit(const ReadyWork& work, std::span<const DeviceInfo> devices, History& history,
               bool moved)
      : FixedSplit(history.segments),
        work_(work),
        devices_(devices),
        history_(history),
        moved_(moved) {}

  Segment reach(int /*device*/, Segment chunk) const override {
    const Index slack = chunk.size() / 4;  // so that a small move needs no new allocation
    return {std::max<Index>(0, chunk.begin - slack), std::min(work_.length(), chunk.end + slack)};
  }

  void ended(int device, Segment chunk, ChunkTimes times) override {
    const auto index = static_cast<std::size_t>(device);
    Speed& speed = history_.speeds[index];
    const double cost = work_.cost(chunk);
    speed.computing.add(std::max(times.computing, 1e-9) / cost);
    // The copies of a move are not repeated. On the CPU the difference is time spent in a queue.
    if (moved_ || devices_[index].kind == DeviceKind::cpu) return;
    const double other = times.elapsed - times.computing - devices_[index].launch_seconds;
    speed.copying.add(std::max(other, 0.0) / cost);
  }

 private:
  const ReadyWork& work_;
  std::span<const DeviceInfo> devices_;
  History& history_;
  bool moved_;
};

class AutoSplitter final : public Splitter {
 public:
  explicit AutoSplitter(std::span<const DeviceInfo> devices) : devices_(devices) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    const double cost = work.cost({0, work.length()});
    History& history = histories_[{work.kernel(), std::ilogb(cost)}];
    history.speeds.resize(devices_.size());
    ++history.launches;
    if (needs_exploring(work, history, cost)) {
      return std::make_unique<ExploringSplit>(work, devices_, history.speeds);
    }
    const std::vector<Segment> best = segments_for(work, balanced_shares(work, history, cost));
    const bool moves = !still_applies(work, history.segments) || repays(work, history, best);
    if (moves) history.segments = best;
    return std::make_unique<SettledSplit>(work, devices_, history, moves);
  }

 private:
  bool needs_exploring(const ReadyWork& work, const History& history, double cost) const {
    double cpu_seconds = INFINITY;
    std::vector<std::size_t> unknown;
    for (std::size_t device = 0; device < devices_.size(); ++device) {
      if (!work.can_run_on(static_cast<int>(device))) continue;
      const Recent& computing = history.speeds[device].computing;
      if (computing.empty()) {
        unknown.push_back(device);
      } else if (devices_[device].kind == DeviceKind::cpu) {
        cpu_seconds = computing.value() * cost;
      }
    }
    return std::ranges::any_of(
        unknown, [&](std::size_t device) { return worth_sharing(cpu_seconds, devices_[device]); });
  }

  static double seconds_for_each_cost(const Speed& speed) {
    return speed.computing.value() + speed.copying.value();
  }

  // Shares with which all devices end together. One that would only be starting by then gets none.
  std::vector<double> balanced_shares(const ReadyWork& work, const History& history,
                                      double cost) const {
    std::vector<std::size_t> order;
    for (std::size_t device = 0; device < devices_.size(); ++device) {
      const bool known = !history.speeds[device].computing.empty();
      if (known && work.can_run_on(static_cast<int>(device))) order.push_back(device);
    }
    std::ranges::sort(order, {},
                      [&](std::size_t device) { return devices_[device].launch_seconds; });

    double end = INFINITY;
    double rate = 0;
    double head_start = 0;  // the cost that the devices would have done but for their latency
    std::vector<std::size_t> used;
    for (const std::size_t device : order) {
      const double own_rate = 1 / seconds_for_each_cost(history.speeds[device]);
      const double own_head_start = own_rate * devices_[device].launch_seconds;
      const double end_with = (cost + head_start + own_head_start) / (rate + own_rate);
      if (end_with > end * (1 - least_gain)) continue;
      end = end_with;
      rate += own_rate;
      head_start += own_head_start;
      used.push_back(device);
    }
    std::vector<double> shares(devices_.size());
    for (const std::size_t device : used) {
      shares[device] = std::max(0.0, end - devices_[device].launch_seconds) /
                       seconds_for_each_cost(history.speeds[device]);
    }
    return shares;
  }

  static bool still_applies(const ReadyWork& work, const std::vector<Segment>& segments) {
    for (std::size_t device = 0; device < segments.size(); ++device) {
      if (!segments[device].empty() && !work.can_run_on(static_cast<int>(device))) return false;
    }
    return !segments.empty() && segments.back().end == work.length();
  }

  double predicted(const ReadyWork& work, const History& history,
                   const std::vector<Segment>& segments) const {
    double seconds = 0;
    for (std::size_t device = 0; device < segments.size(); ++device) {
      if (segments[device].empty()) continue;
      seconds = std::max(
          seconds, devices_[device].launch_seconds +
                       seconds_for_each_cost(history.speeds[device]) * work.cost(segments[device]));
    }
    return seconds;
  }

  bool repays(const ReadyWork& work, const History& history,
              const std::vector<Segment>& best) const {
    const double now = predicted(work, history, history.segments);
    const double gain = now - predicted(work, history, best);
    if (gain < least_gain * now) return false;
    double copying = 0;
    for (std::size_t device = 0; device < best.size(); ++device) {
      const int id = static_cast<int>(device);
      copying = std::max(copying, work.seconds_to_stage(id, best[device]) -
                                      work.seconds_to_stage(id, history.segments[device]));
    }
    return gain * std::max(least_horizon, history.launches) > copying;
  }

  std::span<const DeviceInfo> devices_;
  std::map<std::pair<std::uint64_t, int>, History> histories_;  // by kernel and size
};

}  // namespace

std::unique_ptr<Splitter> auto_splitter(std::span<const DeviceInfo> devices) {
  return std::make_unique<AutoSplitter>(devices);
}

}  // namespace hetra::policies
