#include "support/strand.hpp"

#include <cmath>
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
  if (executor_ == nullptr || !executor_->adopts([this] { run([] {}); }, 0)) wake_own_thread();
}

void Strand::post_after(double seconds, Function function) {
  if (executor_ != nullptr && executor_->adopts([this, function] { run(function); }, seconds))
    return;
  const std::scoped_lock lock(mutex_);
  delayed_ = std::move(function);
  due_ = std::chrono::steady_clock::now() + std::chrono::nanoseconds(std::llround(seconds * 1e9));
  if (!stopping_) wake_own_thread();
}

void Strand::wake_own_thread() {
  if (thread_.joinable()) return wake_.notify_one();
  thread_ = std::thread([this] {
    prepare_();
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      if (delayed_ && std::chrono::steady_clock::now() >= due_)
        queued_.push_back(std::exchange(delayed_, nullptr));
      if (!draining_ && !queued_.empty()) {
        drain(lock);
      } else if (delayed_) {
        wake_.wait_until(lock, std::chrono::steady_clock::time_point(due_));
      } else {
        wake_.wait(lock);
      }
    }
  });
}

void Strand::drain(std::unique_lock<std::mutex>& lock) {
  draining_ = true;
  while (!queued_.empty() || when_quiet_) {
    std::vector<Function> batch = std::exchange(queued_, {});
    lock.unlock();
    if (batch.empty()) std::exchange(when_quiet_, nullptr)();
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
