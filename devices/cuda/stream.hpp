#pragma once

#include <functional>

#include "common/call_thread.hpp"
#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"
#include "function_ref.hpp"

namespace hetra::detail::cuda {

// Polls briefly, since most operations are short and waking up is slow, and then sleeps. `event`
// needs CU_EVENT_BLOCKING_SYNC. If `polls` is given, it polls only while that is true. Throws
// DeviceError if the context has failed.
void wait_for(CUevent event, FunctionRef<bool()> polls = {});

// A stream, and a thread that sees its operations to their end in order. A thread that waits for
// events also hears of a failed context, whereas cuLaunchHostFunc's function would never run.
class Stream {
 public:
  // Runs on the stream's thread with the context current, and returns when its operation has ended.
  using Job = std::function<Outcome()>;

  Stream(const Gpu& gpu, CUcontext context, bool is_urgent = false);

  CUstream handle() const { return stream_.get(); }

  void post(Job job, const Done& done);

 private:
  Outcome run(Job job) const;

  CUcontext context_;
  Owned<CUstream> stream_;
  CallThread thread_;
};

}  // namespace hetra::detail::cuda
