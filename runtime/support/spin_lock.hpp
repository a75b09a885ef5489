#pragma once

#include <atomic>
#include <thread>

namespace hetra::detail {

inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// For waits of a few instructions. It yields in the end, since the holder may have lost its core.
class Backoff {
 public:
  void pause() {
    if (++spins_ < 256) {
      relax();
    } else {
      std::this_thread::yield();
    }
  }

 private:
  int spins_ = 0;
};

// Unlocking is a plain store, which a mutex's cannot be.
class SpinLock {
 public:
  void lock() {
    Backoff backoff;
    while (locked_.exchange(true, std::memory_order_acquire)) {
      while (locked_.load(std::memory_order_relaxed)) backoff.pause();
    }
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_{false};
};

}  // namespace hetra::detail
