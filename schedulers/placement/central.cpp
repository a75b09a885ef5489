#include <string_view>
#include <vector>

#include "placement/ranking.hpp"
#include "placement/schedulers.hpp"

namespace hetra::policies {
namespace {

// Of the first `window` entries, which is at least one, the first that lacks the least data.
RankedWork::const_iterator nearest_to(int device, const RankedWork& queue, int window) {
  auto best = queue.begin();
  if (window == 1 || queue.size() == 1) return best;
  double least = best->second->seconds_to_stage(device, whole);
  for (auto next = std::next(best); next != queue.end() && least > 0 && --window > 0; ++next) {
    const double seconds = next->second->seconds_to_stage(device, whole);
    if (seconds >= least) continue;
    least = seconds;
    best = next;
  }
  return best;
}

struct QueueRules {
  CpuOrder order;
  int window;  // how many of the first entries a device may choose from
  std::string_view reason;
};

class CentralScheduler final : public Scheduler {
 public:
  CentralScheduler(const PolicyContext& context, QueueRules rules)
      : rules_(rules), queues_(context.devices.size()) {}

  void push(ReadyWork& work) override {
    const Rank rank{rules_.order == CpuOrder::arrival ? 0 : -std::int64_t{work.priority()},
                    arrivals_++};
    for (std::size_t device = 0; device < queues_.size(); ++device) {
      if (work.can_run_on(static_cast<int>(device))) queues_[device].emplace(rank, &work);
    }
  }

  ReadyWork* pop(int device) override {
    const RankedWork& own = queues_[static_cast<std::size_t>(device)];
    if (own.empty()) return nullptr;
    const auto [rank, work] = *nearest_to(device, own, rules_.window);
    for (RankedWork& queue : queues_) queue.erase(rank);
    work->explain(rules_.reason);
    return work;
  }

  CpuOrder cpu_order() const override { return rules_.order; }

 private:
  QueueRules rules_;
  // Work stands in the queue of every device that can run it, so no device has to search.
  std::vector<RankedWork> queues_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> eager_scheduler(const PolicyContext& context) {
  return std::make_unique<CentralScheduler>(
      context, QueueRules{CpuOrder::arrival, 1, "a device with room took the oldest task"});
}

std::unique_ptr<Scheduler> priority_scheduler(const PolicyContext& context) {
  return std::make_unique<CentralScheduler>(
      context, QueueRules{CpuOrder::priority, 1, "a device with room took the most urgent task"});
}

std::unique_ptr<Scheduler> locality_scheduler(const PolicyContext& context) {
  return std::make_unique<CentralScheduler>(
      context, QueueRules{CpuOrder::stealing, 64,
                          "a device with room took the task for which it lacked the least data"});
}

}  // namespace hetra::policies
