#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "common/clock_offset.hpp"
#include "cuda/stream.hpp"
#include "function_ref.hpp"

namespace hetra::detail::cuda {

// Events that can be recorded again, so that a launch neither makes nor destroys one.
class EventPool {
 public:
  // `context` is current.
  Owned<CUevent> take(CUcontext context);
  void give(Owned<CUevent> event);

 private:
  std::mutex mutex_;
  std::vector<Owned<CUevent>> free_;
};

// One operation of a Queue, which may not have reached the driver yet.
class Operation final : public Event {
 public:
  explicit Operation(EventPool& pool) : pool_(pool) {}
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() override;

 private:
  friend class Queue;
  // One that is refused has waited for all that came before it, and left nothing on its stream.
  enum class State : std::uint8_t { posted, enqueued, refused };

  EventPool& pool_;
  CUstream stream_ = nullptr;
  Owned<CUevent> start_;  // null if it started as the one before it on the stream ended
  Owned<CUevent> end_;
  std::atomic<State> state_{State::posted};
  std::atomic<bool> has_ended_{false};
};

// A stream whose operations follow events, and are timed by the GPU. One that is queued behind
// another takes four calls of the driver: its own, one to record its end, one to wait for that, and
// one for its time.
class Queue {
 public:
  // Enqueues the work, and returns the seconds that a variant kept the host.
  using Body = FunctionRef<double(CUstream)>;

  Queue(const Gpu& gpu, CUcontext context, bool is_urgent)
      : context_(context), stream_(gpu, context, is_urgent) {}

  // One thread at a time calls it. `make_current` gives that thread the context. It blocks until
  // the operations in `after` have been enqueued, since the driver can only wait for an event that
  // has been recorded.
  void enqueue(const std::shared_ptr<Operation>& operation, std::vector<Order::Wait> after,
               FunctionRef<void()> make_current, Body body, const Done& done);

 private:
  bool join(const std::vector<Order::Wait>& after) const;
  Owned<CUevent> record(Operation& operation) const;
  void refuse(Operation& operation, const std::vector<Order::Wait>& after) const;
  Outcome finish(const std::shared_ptr<Operation>& operation, double issued);

  CUcontext context_;
  std::atomic<int> in_flight_{0};
  bool was_refused_ = false;  // the latest operation

  // These are for the stream's thread. CUDA gives only the time between two events, as a float, so
  // each operation is measured from the one before it to keep the digits.
  std::shared_ptr<Operation> previous_;
  double previous_time_ = 0;
  ClockOffset clock_;
  Stream stream_;  // last, so that its thread ends before what it uses is destroyed
};

}  // namespace hetra::detail::cuda
