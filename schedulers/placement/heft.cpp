#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "placement/device_queue.hpp"
#include "placement/frugality.hpp"
#include "placement/schedulers.hpp"
#include "placement/task_times.hpp"

namespace hetra::policies {
namespace {

// A copy also holds up the copies behind it, and leaves one more place that later tasks must feed.
constexpr double copy_weight = 1.5;
// The part of all the time that may go into trying devices that look worse.
constexpr double trial_budget = 0.01;
constexpr int least_age_for_retrial = 16;
// The one that runs, and the one that is being staged.
constexpr int tasks_in_hand = 2;

// What one device has queued and in hand, by family, so that it follows the latest times.
class Backlog {
 public:
  void add(const ReadyWork& work, double seconds) {
    ++by_priority_[work.priority()];
    Entry& entry = entries_[work.family()];
    seconds_ += seconds + entry.count * (seconds - entry.seconds);
    entry = {entry.count + 1, seconds};
    ++count_;
  }
  void remove(const ReadyWork& work, double seconds) {
    if (--by_priority_[work.priority()] == 0) by_priority_.erase(work.priority());
    Entry& entry = entries_[work.family()];
    seconds_ += (entry.count - 1) * seconds - entry.count * entry.seconds;
    entry = {entry.count - 1, seconds};
    if (entry.count == 0) entries_.erase(work.family());
    if (--count_ == 0) seconds_ = 0;
  }

  int count() const { return count_; }
  double seconds() const { return seconds_; }
  bool has(std::uint64_t family) const { return entries_.contains(family); }
  // The part of it that a task of this priority would overtake.
  double share_below(int priority) const {
    int below = 0;
    for (auto at = by_priority_.begin(); at != by_priority_.end() && at->first < priority; ++at) {
      below += at->second;
    }
    const int overtaken = std::min(below, count_ - tasks_in_hand);
    return overtaken <= 0 ? 0 : static_cast<double>(overtaken) / count_;
  }

 private:
  struct Entry {
    int count = 0;
    double seconds = 0;
  };

  std::map<std::uint64_t, Entry> entries_;
  std::map<int, int> by_priority_;  // counts
  int count_ = 0;
  double seconds_ = 0;
};

struct Bid {
  int device = -1;
  double waiting = 0;
  double staging = 0;
  double running = INFINITY;

  double finish() const { return waiting + copy_weight * staging + running; }
};

class HeftScheduler final : public Scheduler {
 public:
  explicit HeftScheduler(const PolicyContext& context)
      : times_(context.devices), powers_(context.powers), has_peers_(context.ranks > 1) {
    for (int device = 0; device < std::ssize(context.devices); ++device)
      loads_.push_back({DeviceQueue(device)});
  }

  // Depth first, a rank would run ahead with what needs no message, while the others wait for its.
  CpuOrder cpu_order() const override {
    return has_peers_ ? CpuOrder::priority : CpuOrder::stealing;
  }

  void push(ReadyWork& work) override {
    const Rank rank{-std::int64_t{work.priority()}, arrivals_++};
    const std::vector<Bid> bids = bids_for(work);
    const Frugality frugality = frugality_for(work);
    const Bid best = std::ranges::min(
        bids, {}, [&](const Bid& bid) { return bid.finish() + frugality.premium(bid.device); });
    for (const Bid& bid : bids) {
      if (bid.device == best.device) continue;
      if (is_due_for_trial(work, bid, best)) {
        work.explain("a trial, to measure the device");
        trials_.insert(&work);
        return place(work, rank, bid);
      }
      if (frugality.premium(bid.device) <= frugality.premium(best.device) &&
          has_earned_its_copies(work, bid, best)) {
        work.explain("the device is faster, and the copies should repay themselves later");
        trials_.insert(&work);
        return place(work, rank, bid);
      }
    }
    work.explain("the earliest finish, with the queue and the copies counted");
    place(work, rank, best);
  }

  ReadyWork* pop(int device) override {
    DeviceLoad& own = load_of(device);
    while (!own.queue.empty()) {
      const auto [rank, work] = own.queue.pop();
      if (trials_.erase(work) > 0 || !passes_on(*work, rank, device)) return work;
    }
    return own.backlog.count() < times_.slots(device) ? steal(device) : nullptr;
  }

  void ended(int device, ReadyWork& work) override {
    times_.ended(work, device);
    const double seconds = times_.seconds(work, device);
    load_of(device).backlog.remove(work, seconds);
    credit_ += trial_budget * seconds / times_.slots(device) / static_cast<double>(loads_.size());
  }

 private:
  struct DeviceLoad {
    DeviceQueue queue;
    Backlog backlog;
  };
  // What a family has lost by staying where its data was.
  struct Regret {
    double seconds = 0;
    double patience = 1;
  };

  DeviceLoad& load_of(int device) { return loads_[static_cast<std::size_t>(device)]; }

  Frugality frugality_for(const ReadyWork& work) const { return {work, times_, powers_()}; }

  double waiting_at(int device) {
    const Backlog& backlog = load_of(device).backlog;
    const int slots = times_.slots(device);
    return backlog.count() < slots ? 0 : backlog.seconds() / slots;
  }

  Bid bid_of(const ReadyWork& work, int device) {
    const double overtaken = load_of(device).backlog.share_below(work.priority());
    return {device, (1 - overtaken) * waiting_at(device), work.seconds_to_stage(device, whole),
            times_.seconds(work, device)};
  }

  std::vector<Bid> bids_for(const ReadyWork& work) {
    std::vector<Bid> bids;
    for (int device = 0; device < std::ssize(loads_); ++device) {
      if (work.can_run_on(device)) bids.push_back(bid_of(work, device));
    }
    return bids;
  }

  void place(ReadyWork& work, Rank rank, const Bid& bid) {
    load_of(bid.device).queue.push({rank, &work}, bid.staging == 0);
    load_of(bid.device).backlog.add(work, bid.running);
  }

  bool is_due_for_trial(const ReadyWork& work, const Bid& bid, const Bid& best) {
    if (load_of(bid.device).backlog.has(work.family())) return false;
    const auto forecast = work.forecast(bid.device, whole);
    // A first time often includes a library's start-up, so it is not held against the device.
    const bool is_unproven = !forecast || forecast->samples == 1;
    if (!is_unproven && forecast->age < least_age_for_retrial) return false;
    const double running =
        is_unproven ? std::min(bid.running, times_.guess(work, bid.device)) : bid.running;
    // Even one that looks no worse costs something, or trials would never stop.
    const double loss = std::max(bid.staging + running - best.running, 0.1 * best.running);
    if (loss > credit_ * (is_unproven ? 20 : 1)) return false;
    credit_ = std::max(0.0, credit_ - loss);
    return true;
  }

  // Each task alone would never repay moving data that a long line of them will use. So the data
  // moves once the wait has cost as much, and each move makes the next one harder to earn.
  bool has_earned_its_copies(const ReadyWork& work, const Bid& bid, const Bid& best) {
    const double gain = best.running - bid.running;
    if (gain < best.running / 3 || bid.waiting + bid.running > best.finish()) return false;
    Regret& regret = regrets_[{work.family(), bid.device}];
    regret.seconds += gain;
    if (regret.seconds < regret.patience * bid.staging) return false;
    regret = {0, 2 * regret.patience};
    return true;
  }

  // Times may have been learned since it was placed.
  bool passes_on(ReadyWork& work, Rank rank, int device) {
    const double running = times_.seconds(work, device);
    for (int other = 0; other < std::ssize(loads_); ++other) {
      if (other == device || !work.can_run_on(other) || 2 * waiting_at(other) > running) continue;
      const Bid bid = bid_of(work, other);
      if (2 * bid.finish() > running || !frugality_for(work).allows(other)) continue;
      load_of(device).backlog.remove(work, running);
      place(work, rank, bid);
      return true;
    }
    return false;
  }

  // Forecasts err, so an idle device takes the last task of a queue if it would finish it sooner.
  ReadyWork* steal(int device) {
    for (int victim = 0; victim < std::ssize(loads_); ++victim) {
      DeviceQueue& queue = load_of(victim).queue;
      if (queue.empty()) continue;
      const auto [rank, work] = queue.last();
      if (!work->can_run_on(device) || trials_.contains(work)) continue;
      const Bid bid = bid_of(*work, device);
      if (bid.finish() >= waiting_at(victim)) continue;
      const Frugality frugality = frugality_for(*work);
      if (!frugality.allows(device) || bid.finish() + frugality.premium(device) >=
                                           waiting_at(victim) + frugality.premium(victim))
        continue;
      queue.erase(rank);
      load_of(victim).backlog.remove(*work, times_.seconds(*work, victim));
      load_of(device).backlog.add(*work, bid.running);
      work->explain("an idle device could finish it sooner than the one that it waited for");
      return work;
    }
    return nullptr;
  }

  TaskTimes times_;
  std::function<Powers()> powers_;
  bool has_peers_;
  std::vector<DeviceLoad> loads_;
  std::set<const ReadyWork*> trials_;                        // queued where they are on purpose
  std::map<std::pair<std::uint64_t, int>, Regret> regrets_;  // by family and device
  std::uint64_t arrivals_ = 0;
  double credit_ = 0;  // seconds that trials may lose
};

}  // namespace

std::unique_ptr<Scheduler> heft_scheduler(const PolicyContext& context) {
  return std::make_unique<HeftScheduler>(context);
}

}  // namespace hetra::policies
