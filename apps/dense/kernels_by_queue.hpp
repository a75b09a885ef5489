#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "kernels.hpp"

namespace hetra::dense {

// A Module that makes each queue's kernels when they are first used. A device runs its variants one
// at a time, so only the maps need the lock.
template <class Queue, template <class> class DeviceKernels>
class KernelsByQueue final : public Module<Queue> {
 public:
  void run(Queue queue, const std::function<void(Kernels<float>&)>& body) override {
    run_with(for_float_, queue, body);
  }
  void run(Queue queue, const std::function<void(Kernels<double>&)>& body) override {
    run_with(for_double_, queue, body);
  }

 private:
  void run_with(auto& made, Queue queue, const auto& body) {
    std::unique_lock lock(mutex_);
    auto& kernels = made[queue];
    lock.unlock();
    if (!kernels) kernels.emplace(queue);
    body(*kernels);
  }

  std::mutex mutex_;
  std::map<Queue, std::optional<DeviceKernels<float>>> for_float_;
  std::map<Queue, std::optional<DeviceKernels<double>>> for_double_;
};

}  // namespace hetra::dense
