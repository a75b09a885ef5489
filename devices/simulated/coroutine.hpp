#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace hetra::detail {

// Runs a function that may stop half way, while its caller waits. It is a thread and not a switch
// of stacks, because tasks use thread-local state and sanitizers have to follow it.
class Coroutine {
 public:
  Coroutine() : thread_([this] { serve(); }) {}
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;
  ~Coroutine();

  // These return once the function has ended or yielded.
  void start(std::function<void()> function);
  void resume();

  // The one that the calling thread is, or null.
  static Coroutine* current() { return current_; }
  void yield();

 private:
  void serve();
  void pass_turn(bool to_coroutine);

  static inline thread_local Coroutine* current_ = nullptr;

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  bool has_turn_ = false;
  std::function<void()> function_;
  std::thread thread_;
};

}  // namespace hetra::detail
