#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "executor.hpp"

namespace hetra::detail {

// Runs functions one at a time and in order, so that what only they touch needs no lock.
class Strand {
 public:
  using Function = std::function<void()>;

  // `prepare` runs first on the strand's own thread, which starts with the first post(), unless
  // `executor` adopts what is posted.
  explicit Strand(Function prepare, Executor* executor = nullptr)
      : prepare_(std::move(prepare)), executor_(executor) {}
  ~Strand() { stop(); }

  // Runs it on this thread, with all that is queued, unless another thread is already doing so.
  void run(Function function);
  // Leaves it to the strand's own thread: for callers that must return at once.
  void post(Function function);
  // These two are for functions that run in the strand. Each has room for one function at a time.
  // The first runs it once nothing else is queued, and the second after some seconds.
  void when_quiet(Function function) { when_quiet_ = std::move(function); }
  void post_after(double seconds, Function function);
  // Returns once all that is queued has run.
  void stop();

 private:
  void wake_own_thread();
  void drain(std::unique_lock<std::mutex>& lock);

  Function prepare_;
  Executor* executor_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Function> queued_;
  Function when_quiet_;
  Function delayed_;
  std::chrono::steady_clock::time_point due_;
  bool draining_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace hetra::detail
