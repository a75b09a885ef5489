#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "splitting/contested_split.hpp"
#include "splitting/exploring_split.hpp"
#include "splitting/portions.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

// So many first launches of a family are planned afresh; later ones only if something has changed.
constexpr int eager_launches = 12;
// Planning takes tens of microseconds for each pair of devices, and is to stay near 1% of the time.
constexpr double seconds_between_plans = 1e-3;

// What has been decided for one family.
struct Course {
  Partition partition;
  std::vector<Margin> margins;
  std::vector<double> planned;  // each device's forecast when that was last looked at
  std::string reason;
  int launches = 0;
  double seconds_since_plan = 0;
};

// The planning of one launch.
class Planner {
 public:
  Planner(const ReadyWork& work, std::span<const DeviceInfo> devices, Course& course)
      : work_(work), devices_(devices), course_(course), known_(devices.size()) {
    for (int device = 0; device < count(); ++device) {
      known_[static_cast<std::size_t>(device)] = work.forecast(device, {}).has_value();
    }
  }

  bool needs_exploring() const {
    double seconds = INFINITY;
    bool any_unknown = false;
    for (int device = 0; device < count(); ++device) {
      any_unknown = any_unknown || (work_.can_run_on(device) && !knows(device));
    }
    for (int device = 0; device < count() && any_unknown; ++device) {
      if (knows(device)) seconds = std::min(seconds, settled_(device, all()));
    }
    for (int device = 0; device < count() && any_unknown; ++device) {
      if (work_.can_run_on(device) && !knows(device) &&
          worth_trying(work_, seconds, info(device))) {
        return true;
      }
    }
    return false;
  }

  std::unique_ptr<Split> plan() {
    adapt_to_launch();
    if (course_.partition.empty() || is_due()) replan();
    const double seconds = makespan(course_.partition, settled_);
    ++course_.launches;
    course_.seconds_since_plan += seconds;
    for (int device = 0; device < count(); ++device) {
      const auto trial = trial_for(device, seconds);
      if (!trial) continue;
      work_.explain(fmt::format("a trial of {}, in case it has become faster", info(device).id()));
      return std::make_unique<ContestedSplit>(*trial, std::vector<Margin>{}, seconds);
    }
    work_.explain(course_.reason);
    return std::make_unique<ContestedSplit>(course_.partition, course_.margins, seconds);
  }

 private:
  int count() const { return static_cast<int>(devices_.size()); }
  Segment all() const { return {0, work_.length()}; }
  const DeviceInfo& info(int device) const { return devices_[static_cast<std::size_t>(device)]; }
  bool knows(int device) const { return known_[static_cast<std::size_t>(device)]; }
  Segment segment_of(int device) const {
    return course_.partition[static_cast<std::size_t>(device)];
  }
  Forecast forecast(int device, Segment segment) const {
    return work_.forecast(device, segment).value_or(Forecast{});
  }

  // Launches of one family can differ a little in length, and in where they may run.
  void adapt_to_launch() {
    Partition& partition = course_.partition;
    for (int device = 0; device < std::ssize(partition); ++device) {
      if (!segment_of(device).empty() && !knows(device)) partition.clear();
    }
    if (partition.empty() || partition.back().end == work_.length()) return;
    const auto scale =
        static_cast<double>(work_.length()) / static_cast<double>(partition.back().end);
    for (Segment& segment : partition) {
      segment = {std::llround(scale * static_cast<double>(segment.begin)),
                 std::llround(scale * static_cast<double>(segment.end))};
    }
    course_.margins.clear();
  }

  // For a device that is left out, the forecast of the whole stands in.
  std::vector<double> outlook() const {
    std::vector<double> seconds(devices_.size());
    for (int device = 0; device < count(); ++device) {
      const Segment segment = segment_of(device).empty() ? all() : segment_of(device);
      if (knows(device)) seconds[static_cast<std::size_t>(device)] = settled_(device, segment);
    }
    return seconds;
  }

  bool is_due() const {
    if (course_.launches < eager_launches) return true;
    if (course_.seconds_since_plan > seconds_between_plans * count() * count()) return true;
    const auto is_similar = [](double a, double b) { return a <= 1.25 * b && b <= 1.25 * a; };
    return !std::ranges::equal(outlook(), course_.planned, is_similar);
  }

  // Of all the launches to come, if this one makes the move.
  double total_seconds(const Partition& partition) const {
    return makespan(partition, moving_) +
           (work_.launches_to_come() - 1) * makespan(partition, settled_);
  }

  // A gain below this is as likely to be noise, and chasing it would keep data moving.
  double least_gain() const {
    double noise = 0.003;
    for (int device = 0; device < count(); ++device) {
      if (segment_of(device).empty()) continue;
      const Forecast own = forecast(device, {});
      noise = std::max(noise, own.spread / std::sqrt(std::clamp(own.samples, 1, 8)));
    }
    // A margin makes up for a small imbalance anyway.
    return course_.margins.empty() ? noise : 2 * noise;
  }

  void replan() {
    const Partition ideal = best_partition(work_.length(), known_, settled_);
    Partition best = ideal;
    if (course_.partition.empty()) {
      // With few launches to come, it matters most where the data is now.
      const Partition nearest = best_partition(work_.length(), known_, moving_);
      if (total_seconds(nearest) < total_seconds(ideal)) best = nearest;
    } else if (ideal != course_.partition) {
      const bool sheds = devices_used(ideal) < devices_used(course_.partition);
      const double bar = total_seconds(course_.partition) * (sheds ? 1.01 : 1 - least_gain());
      if (total_seconds(ideal) >= bar) best = course_.partition;
    }
    course_.partition = best;
    course_.margins = margins_for(work_, best);
    course_.planned = outlook();
    course_.seconds_since_plan = 0;
    course_.reason = reason(makespan(best, settled_) > 1.05 * makespan(ideal, settled_));
  }

  std::string reason(bool is_held_back) const {
    std::string text;
    double alone = INFINITY;
    std::string fastest;
    std::vector<std::string> unused;
    std::vector<std::string> untried;
    for (int device = 0; device < count(); ++device) {
      if (!work_.can_run_on(device)) continue;
      if (segment_of(device).empty())
        (knows(device) ? unused : untried).push_back(info(device).id());
      if (!knows(device) || settled_(device, all()) >= alone) continue;
      alone = settled_(device, all());
      fastest = info(device).id();
    }
    if (devices_used(course_.partition) == 1) {
      text = "one device runs it all";
    } else {
      text = fmt::format("the devices end together, {:.2f} times as fast as {} alone",
                         alone / makespan(course_.partition, settled_), fastest);
    }
    if (!course_.margins.empty()) text += "; neighbours share a margin to absorb noise";
    if (!untried.empty())
      text += fmt::format("; it is too short to try {}", fmt::join(untried, ", "));
    if (is_held_back) return text + "; a better split would not yet repay its copies";
    if (!unused.empty()) text += fmt::format("; adding {} would not help", fmt::join(unused, ", "));
    return text;
  }

  // A device that is left out is measured again, once the launches since its last turn have paid
  // for that: soon while one bad sample could be to blame, and later with 0.5% of their time.
  std::optional<Partition> trial_for(int device, double seconds) const {
    if (!knows(device) || !segment_of(device).empty()) return std::nullopt;
    const Forecast last = forecast(device, {});
    const double budget = last.samples == 1 ? 0.5 : last.samples == 2 ? 0.03 : 0.005;
    const int least_age = last.samples == 1 ? 1 : last.samples == 2 ? 8 : 32;
    const double affordable = budget * last.age * seconds;
    // Not at every launch, since even a refusal takes time.
    if (last.age < least_age || last.age % std::max(1, least_age / 2) != 0) return std::nullopt;

    // The larger it is, the more it tells.
    for (const Index parts : {4, 16, 64}) {
      const Index size = std::max<Index>(1, work_.length() / parts);
      const Partition trial = with_room_for(device, size, course_.partition);
      const Segment own = trial[static_cast<std::size_t>(device)];
      if (parts < 64 && settled_(device, own) >
                            1.1 * std::max(seconds, settled_(device, {own.begin, own.begin + 1})))
        continue;
      const double loss = makespan(trial, moving_) - seconds + work_.seconds_to_send(device, own);
      if (loss <= affordable) return trial;
    }
    return std::nullopt;
  }

  const ReadyWork& work_;
  std::span<const DeviceInfo> devices_;
  Course& course_;
  std::vector<bool> known_;
  // With the data in place, and with it where it is now.
  const Timing settled_ = [this](int device, Segment segment) {
    return forecast(device, segment).seconds;
  };
  const Timing moving_ = [this](int device, Segment segment) {
    const Forecast usual = forecast(device, segment);
    return usual.seconds + std::max(0.0, work_.seconds_to_stage(device, segment) - usual.staging);
  };
};

class AutoSplitter final : public Splitter {
 public:
  explicit AutoSplitter(std::span<const DeviceInfo> devices) : devices_(devices) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    Course& course = courses_[work.family()];
    Planner planner(work, devices_, course);
    if (!planner.needs_exploring()) return planner.plan();
    course = {};
    work.explain("exploring: each device takes shrinking chunks, by the speed that it shows");
    return std::make_unique<ExploringSplit>(work, devices_);
  }

 private:
  std::span<const DeviceInfo> devices_;
  std::map<std::uint64_t, Course> courses_;  // by family
};

}  // namespace

std::unique_ptr<Splitter> auto_splitter(std::span<const DeviceInfo> devices) {
  return std::make_unique<AutoSplitter>(devices);
}

}  // namespace hetra::policies
