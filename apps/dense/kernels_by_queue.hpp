#pragma once

#include <map>
#include <mutex>

#include "kernels.hpp"

namespace hetra::dense {

// A Module that makes each queue's kernels when they are first used.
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
    const std::scoped_lock lock(mutex_);
    body(made.try_emplace(queue, queue).first->second);
  }

  std::mutex mutex_;
  std::map<Queue, DeviceKernels<float>> for_float_;
  std::map<Queue, DeviceKernels<double>> for_double_;
};

}  // namespace hetra::dense
