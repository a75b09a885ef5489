#include "cuda/lane.hpp"

#include <utility>

#include "common/failure.hpp"

namespace hetra::detail::cuda {

void wait_for(CUevent event) {
  constexpr double polling_seconds = 100e-6;
  const double deadline = host_seconds() + polling_seconds;
  CUresult result = driver().cuEventQuery(event);
  while (result == CUDA_ERROR_NOT_READY && host_seconds() < deadline) {
    result = driver().cuEventQuery(event);
  }
  if (result == CUDA_ERROR_NOT_READY) result = driver().cuEventSynchronize(event);
  check(result, "work on the GPU");
}

Lane::Lane(const Gpu& gpu, CUcontext context) : context_(context) {
  const ContextScope scope(context_);
  stream_ = make_stream(context_);
  thread_ = std::thread([this, cores = gpu.host_cores] {
    if (cores) sched_setaffinity(0, sizeof *cores, &*cores);
    serve();
  });
}

Lane::~Lane() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Lane::post(Job job, Done& done) {
  {
    const std::lock_guard lock(mutex_);
    posted_.emplace_back() = {std::move(job), std::move(done)};
  }
  changed_.notify_one();
}

void Lane::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closing_ || !posted_.empty(); });
    if (posted_.empty()) return;
    Posted next = std::move(posted_.front());
    posted_.pop_front();
    lock.unlock();
    const Outcome outcome = run(std::move(next.job));
    next.done(outcome);
  }
}

Outcome Lane::run(Job job) const {
  try {
    const ContextScope scope(context_);
    return job();
  } catch (...) {
    // What was enqueued before the failure still uses memory that `done` lets the runtime free.
    release_in(context_, [&] { driver().cuStreamSynchronize(stream()); });
    return failure(std::current_exception());
  }
}

}  // namespace hetra::detail::cuda
