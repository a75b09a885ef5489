#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "kernels.hpp"

namespace hetra::dense {

// A Module that makes each queue's kernels when they are first used. A device runs its variants one
// at a time, so only the maps need the lock.
template <class Queue, template <class> class DeviceKernels>
class KernelsByQueue final : public Module<Queue> {
 public:
  void run(Queue queue, const Body<float>& body) override { run_with(queue, body); }
  void run(Queue queue, const Body<double>& body) override { run_with(queue, body); }
  void run(Queue queue, const Body<std::complex<float>>& body) override { run_with(queue, body); }
  void run(Queue queue, const Body<std::complex<double>>& body) override { run_with(queue, body); }

 private:
  template <class T>
  using ByQueue = std::map<Queue, std::optional<DeviceKernels<T>>>;

  template <class T>
  void run_with(Queue queue, const Body<T>& body) {
    std::unique_lock lock(mutex_);
    auto& kernels = std::get<ByQueue<T>>(made_)[queue];
    lock.unlock();
    if (!kernels) kernels.emplace(queue);
    body(*kernels);
  }

  std::mutex mutex_;
  std::tuple<ByQueue<float>, ByQueue<double>, ByQueue<std::complex<float>>,
             ByQueue<std::complex<double>>>
      made_;
};

}  // namespace hetra::dense
