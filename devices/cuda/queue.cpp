#include "cuda/queue.hpp"

#include <hetra/error.hpp>

#include <algorithm>

namespace hetra::detail::cuda {
namespace {

double seconds_between(const Owned<CUevent>& earlier, const Owned<CUevent>& later) {
  float milliseconds = 0;
  check(driver().cuEventElapsedTime(&milliseconds, earlier.get(), later.get()),
        "cuEventElapsedTime");
  return milliseconds * 1e-3;
}

}  // namespace

Owned<CUevent> EventPool::take(CUcontext context) {
  std::unique_lock lock(mutex_);
  if (free_.empty()) return make_event(context, CU_EVENT_BLOCKING_SYNC);
  Owned<CUevent> event = std::move(free_.back());
  free_.pop_back();
  return event;
}

void EventPool::give(Owned<CUevent> event) {
  const std::scoped_lock lock(mutex_);
  if (event) free_.push_back(std::move(event));
}

Operation::~Operation() {
  pool_.give(std::move(start_));
  pool_.give(std::move(end_));
}

// Returns whether the stream has to wait for another.
bool Queue::join(const std::vector<Order::Wait>& after) const {
  bool waits = false;
  for (const auto& [event, needs_success] : after) {
    const auto& earlier = static_cast<const Operation&>(*event);
    earlier.state_.wait(Operation::State::posted);
    if (earlier.state_ == Operation::State::refused) {
      if (needs_success) throw DeviceError("the work that makes its input has failed");
    } else if (earlier.stream_ != stream_.handle() && !earlier.has_ended_) {
      check(driver().cuStreamWaitEvent(stream_.handle(), earlier.end_.get(), 0),
            "cuStreamWaitEvent");
      waits = true;
    }
  }
  return waits;
}

Owned<CUevent> Queue::record(Operation& operation) const {
  Owned<CUevent> event = operation.pool_.take(context_);
  check(driver().cuEventRecord(event.get(), stream_.handle()), "cuEventRecord");
  return event;
}

// It has no event to pass its order on by, so it waits itself.
void Queue::refuse(Operation& operation, const std::vector<Order::Wait>& after) const {
  for (const Order::Wait& wait : after)
    static_cast<const Operation&>(*wait.event).has_ended_.wait(false);
  release_in(context_, [&] { driver().cuStreamSynchronize(stream_.handle()); });
  operation.state_ = Operation::State::refused;
}

void Queue::enqueue(const std::shared_ptr<Operation>& operation, std::vector<Order::Wait> after,
                    FunctionRef<void()> make_current, Body body, const Done& done) {
  const bool is_behind_another = in_flight_++ > 0 && !was_refused_;
  Outcome outcome{.start = host_seconds()};
  try {
    make_current();
    if (join(after) || !is_behind_another) operation->start_ = record(*operation);
    outcome.in_variant = body(stream_.handle());
    operation->end_ = record(*operation);
    operation->stream_ = stream_.handle();
    operation->state_ = Operation::State::enqueued;
  } catch (...) {
    outcome = {std::current_exception()};
    refuse(*operation, after);
  }
  operation->state_.notify_all();
  was_refused_ = outcome.error != nullptr;
  after.clear();  // they may be another GPU's, and must not outlive it

  const auto job = [this, operation, outcome] {
    Outcome result = outcome.error ? outcome : finish(operation, outcome.start);
    result.in_variant = outcome.in_variant;
    return result;
  };
  stream_.post(job, [this, operation, done](const Outcome& result) {
    operation->has_ended_ = true;
    operation->has_ended_.notify_all();
    --in_flight_;
    done(result);
  });
}

Outcome Queue::finish(const std::shared_ptr<Operation>& operation, double issued) {
  // While more is queued, the GPU does not wait for the host to notice.
  wait_for(operation->end_.get(), [&] { return in_flight_ == 1; });
  const double seen = host_seconds();
  double start = previous_time_;
  double end = start;
  if (operation->start_) {
    if (previous_) start += seconds_between(previous_->end_, operation->start_);
    end = start + seconds_between(operation->start_, operation->end_);
  } else if (previous_) {
    end += seconds_between(previous_->end_, operation->end_);
  }
  const double offset = clock_.update(issued, operation->start_ ? start : end, end, seen);
  previous_ = operation;
  previous_time_ = end;
  const auto on_host = [&](double time) { return std::clamp(time + offset, issued, seen); };
  return {nullptr, on_host(start), on_host(end)};
}

}  // namespace hetra::detail::cuda
