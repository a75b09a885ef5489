#pragma once

#include <sched.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace hetra::detail {

// The cores that the calling thread may use. None on a machine that has too many for a cpu_set_t.
std::optional<cpu_set_t> allowed_cores();

// A thread for a device's calls that may take long. It runs functions in the order of their
// posting, and all of them before it ends.
class CallThread {
 public:
  // It would otherwise inherit the single core of a worker that happened to make it.
  explicit CallThread(const std::optional<cpu_set_t>& cores);
  CallThread(const CallThread&) = delete;
  CallThread& operator=(const CallThread&) = delete;
  ~CallThread();

  void post(std::function<void()> function);
  // Whether every function that was posted has returned.
  bool is_idle() const;

 private:
  void serve();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> posted_;
  bool is_running_ = false;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace hetra::detail
