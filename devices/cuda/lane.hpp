#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// Polls briefly, since most operations are short and waking up is slow, and then sleeps. `event`
// needs CU_EVENT_BLOCKING_SYNC. Throws DeviceError if the context has failed.
void wait_for(CUevent event);

// A stream, and a thread that sees its operations to their end in order. A thread that waits for
// events also hears of a failed context, whereas cuLaunchHostFunc's function would never run.
class Lane {
 public:
  // Runs on the lane's thread with the context current, and returns when its operation has ended.
  using Job = std::function<Outcome()>;

  Lane(const Gpu& gpu, CUcontext context);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  CUstream stream() const { return stream_.get(); }

  // Takes `done` only if it does not throw.
  void post(Job job, Done& done);

 private:
  struct Posted {
    Job job;
    Done done;
  };

  void serve();
  Outcome run(Job job) const;

  CUcontext context_;
  Owned<CUstream> stream_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Posted> posted_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace hetra::detail::cuda
