#include "common/call_thread.hpp"

#include <utility>

namespace hetra::detail {

std::optional<cpu_set_t> allowed_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return std::nullopt;
  return cores;
}

CallThread::CallThread(const std::optional<cpu_set_t>& cores)
    : thread_([this, cores] {
        if (cores) sched_setaffinity(0, sizeof *cores, &*cores);
        serve();
      }) {}

CallThread::~CallThread() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void CallThread::post(std::function<void()> function) {
  const std::lock_guard lock(mutex_);
  posted_.push_back(std::move(function));
  changed_.notify_one();
}

bool CallThread::is_idle() const {
  const std::lock_guard lock(mutex_);
  return posted_.empty() && !is_running_;
}

void CallThread::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !posted_.empty(); });
    if (posted_.empty()) return;
    std::function<void()> next = std::move(posted_.front());
    posted_.pop_front();
    is_running_ = true;
    lock.unlock();
    std::exchange(next, nullptr)();
    lock.lock();
    is_running_ = false;
  }
}

}  // namespace hetra::detail
