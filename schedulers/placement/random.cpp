#include <utility>
#include <vector>

#include "placement/schedulers.hpp"
#include "random_device.hpp"

namespace hetra::policies {
namespace {

class RandomScheduler final : public Scheduler {
 public:
  RandomScheduler(int devices, std::uint64_t seed)
      : queues_(static_cast<std::size_t>(devices)), random_(seed) {}

  void push(ReadyWork& work) override {
    const int device = random_device_for(work, static_cast<int>(queues_.size()), random_);
    queues_[static_cast<std::size_t>(device)].push_back(&work);
  }

  ReadyWork* pop(int device) override {
    auto& queue = queues_[static_cast<std::size_t>(device)];
    if (queue.empty()) return nullptr;
    ReadyWork* work = std::exchange(queue[random_() % queue.size()], queue.back());
    queue.pop_back();
    return work;
  }

 private:
  std::vector<std::vector<ReadyWork*>> queues_;
  std::mt19937_64 random_;
};

}  // namespace

std::unique_ptr<Scheduler> random_scheduler(int devices, std::uint64_t seed) {
  return std::make_unique<RandomScheduler>(devices, seed);
}

}  // namespace hetra::policies
