#include "cuda/stream.hpp"

#include <utility>

#include "common/failure.hpp"

namespace hetra::detail::cuda {

void wait_for(CUevent event, FunctionRef<bool()> polls) {
  constexpr double polling_seconds = 100e-6;
  const double deadline = host_seconds() + polling_seconds;
  CUresult result = CUDA_ERROR_NOT_READY;
  while ((!polls || polls()) && result == CUDA_ERROR_NOT_READY && host_seconds() < deadline) {
    result = driver().cuEventQuery(event);
  }
  if (result == CUDA_ERROR_NOT_READY) result = driver().cuEventSynchronize(event);
  check(result, "work on the GPU");
}

Stream::Stream(const Gpu& gpu, CUcontext context, bool is_urgent)
    : context_(context), thread_(gpu.host_cores) {
  const ContextScope scope(context_);
  stream_ = make_stream(context_, is_urgent);
}

// The job goes before `done` is called, since what it holds may not outlive the operation.
void Stream::post(Job job, const Done& done) {
  thread_.post([this, job = std::move(job), done]() mutable {
    const Outcome outcome = run(std::exchange(job, nullptr));
    done(outcome);
  });
}

Outcome Stream::run(Job job) const {
  try {
    keep_current(context_);
    return job();
  } catch (...) {
    // What was enqueued before the failure still uses memory that `done` lets the runtime free.
    release_in(context_, [&] { driver().cuStreamSynchronize(handle()); });
    return failure(std::current_exception());
  }
}

}  // namespace hetra::detail::cuda
