#include <algorithm>
#include <vector>

#include "placement/ranking.hpp"
#include "placement/schedulers.hpp"

namespace hetra::policies {
namespace {

class WorkStealingScheduler final : public Scheduler {
 public:
  explicit WorkStealingScheduler(const PolicyContext& context) : queues_(context.devices.size()) {}

  void push(ReadyWork& work) override {
    while (!work.can_run_on(releaser_))
      releaser_ = (releaser_ + 1) % static_cast<int>(queues_.size());
    // The newest first, while the data that its predecessor left is still there.
    queues_[static_cast<std::size_t>(releaser_)].emplace(
        Rank{-std::int64_t{work.priority()}, --countdown_}, &work);
  }

  ReadyWork* pop(int device) override {
    if (RankedWork& own = queues_[static_cast<std::size_t>(device)]; !own.empty()) {
      own.begin()->second->explain("it ran on the device that released it");
      return own.extract(own.begin()).mapped();
    }
    RankedWork* victim = nullptr;
    RankedWork::reverse_iterator loot;
    for (RankedWork& queue : queues_) {
      if (victim != nullptr && queue.size() <= victim->size()) continue;
      const auto last = std::find_if(queue.rbegin(), queue.rend(), [&](const auto& entry) {
        return entry.second->can_run_on(device);
      });
      if (last == queue.rend()) continue;
      victim = &queue;
      loot = last;
    }
    if (victim == nullptr) return nullptr;
    loot->second->explain("an idle device stole it from the longest queue");
    return victim->extract(std::next(loot).base()).mapped();
  }

  void ended(int device, ReadyWork& /*work*/) override { releaser_ = device; }

 private:
  std::vector<RankedWork> queues_;
  int releaser_ = 0;
  std::uint64_t countdown_ = UINT64_MAX;
};

}  // namespace

std::unique_ptr<Scheduler> work_stealing_scheduler(const PolicyContext& context) {
  return std::make_unique<WorkStealingScheduler>(context);
}

}  // namespace hetra::policies
