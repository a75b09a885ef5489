#include <map>
#include <utility>
#include <vector>

#include "placement/schedulers.hpp"

namespace hetra::policies {
namespace {

class PriorityScheduler final : public Scheduler {
 public:
  explicit PriorityScheduler(int devices) : queues_(static_cast<std::size_t>(devices)) {}

  void push(ReadyWork& work) override {
    const Rank rank{-static_cast<std::int64_t>(work.priority()), arrivals_++};
    for (std::size_t device = 0; device < queues_.size(); ++device) {
      if (work.can_run_on(static_cast<int>(device))) queues_[device].emplace(rank, &work);
    }
  }

  ReadyWork* pop(int device) override {
    const auto& own = queues_[static_cast<std::size_t>(device)];
    if (own.empty()) return nullptr;
    const auto [rank, work] = *own.begin();
    for (auto& queue : queues_) queue.erase(rank);
    return work;
  }

 private:
  using Rank = std::pair<std::int64_t, std::uint64_t>;

  // Work stands in the queue of every device that can run it, so no device has to search.
  std::vector<std::map<Rank, ReadyWork*>> queues_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> priority_scheduler(int devices) {
  return std::make_unique<PriorityScheduler>(devices);
}

}  // namespace hetra::policies
