#include "simulated/coroutine.hpp"

#include <utility>

namespace hetra::detail {

Coroutine::~Coroutine() {
  resume();  // without a function, which ends the thread
  thread_.join();
}

void Coroutine::start(std::function<void()> function) {
  function_ = std::move(function);
  resume();
}

void Coroutine::resume() { pass_turn(true); }

void Coroutine::yield() { pass_turn(false); }

void Coroutine::pass_turn(bool to_coroutine) {
  std::unique_lock lock(mutex_);
  has_turn_ = to_coroutine;
  turn_changed_.notify_one();
  turn_changed_.wait(lock, [&] { return has_turn_ != to_coroutine; });
}

void Coroutine::serve() {
  current_ = this;
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return has_turn_; });
  lock.unlock();
  while (function_) {
    function_();
    function_ = nullptr;
    yield();
  }
  lock.lock();
  has_turn_ = false;
  turn_changed_.notify_one();
}

}  // namespace hetra::detail
