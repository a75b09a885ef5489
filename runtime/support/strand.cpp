#include "support/strand.hpp"

#include <utility>

namespace hetra::detail {

void Strand::run(Function function) {
  std::unique_lock lock(mutex_);
  queued_.push_back(std::move(function));
  if (!draining_) drain(lock);
}

void Strand::post(Function function) {
  const std::scoped_lock lock(mutex_);
  queued_.push_back(std::move(function));
  if (draining_ || stopping_) return;
  if (thread_.joinable()) return wake_.notify_one();
  if (executor_ != nullptr && executor_->adopts([this] { run([] {}); })) return;
  thread_ = std::thread([this] {
    prepare_();
    std::unique_lock own_lock(mutex_);
    while (!stopping_) {
      if (!draining_) drain(own_lock);
      wake_.wait(own_lock, [&] { return stopping_ || (!draining_ && !queued_.empty()); });
    }
  });
}

void Strand::drain(std::unique_lock<std::mutex>& lock) {
  draining_ = true;
  while (!queued_.empty()) {
    std::vector<Function> batch = std::exchange(queued_, {});
    lock.unlock();
    for (Function& function : batch) std::exchange(function, nullptr)();
    lock.lock();
  }
  draining_ = false;
  if (stopping_) wake_.notify_all();
}

void Strand::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
  if (thread_.joinable()) {
    lock.unlock();
    thread_.join();
    lock.lock();
  }
  wake_.wait(lock, [&] { return !draining_; });
  drain(lock);
}

}  // namespace hetra::detail
