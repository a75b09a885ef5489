#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "workers.hpp"

namespace hetra::detail {

// Chase and Lev's deque: its owner pushes and pops at the bottom, and others steal from the top.
class StealDeque {
 public:
  StealDeque() { ring_ = rings_.emplace_back(std::make_unique<Ring>(256)).get(); }

  bool empty() const { return bottom_.load() <= top_.load(); }

  void push(Job& job) {
    const std::int64_t bottom = bottom_.load(std::memory_order_relaxed);
    Ring* ring = ring_.load(std::memory_order_relaxed);
    if (bottom - known_top_ >= ring->size) {
      known_top_ = top_.load(std::memory_order_acquire);
      if (bottom - known_top_ >= ring->size / 2) ring = grow(*ring, bottom);
    }
    ring->at(bottom).store(&job, std::memory_order_relaxed);
    // Sequentially consistent, so that the pusher and a worker on its way to sleep cannot both
    // miss each other.
    bottom_.store(bottom + 1);
  }

  Job* pop() {
    const std::int64_t bottom = bottom_.load(std::memory_order_relaxed) - 1;
    if (bottom < top_.load(std::memory_order_relaxed)) return nullptr;
    bottom_.store(bottom);
    std::int64_t top = top_.load();
    Job* job = ring_.load(std::memory_order_relaxed)->at(bottom).load(std::memory_order_relaxed);
    if (top < bottom) return job;
    const bool won = top == bottom && top_.compare_exchange_strong(top, top + 1);
    bottom_.store(bottom + 1, std::memory_order_release);
    return won ? job : nullptr;
  }

  // Takes the oldest jobs, at most half of them, and returns how many. More than one at a time is
  // safe only where nobody pops.
  std::size_t steal(std::span<Job*> jobs) {
    for (std::int64_t top = top_.load();;) {
      const std::int64_t available = bottom_.load() - top;
      if (available <= 0) return 0;
      const auto count = std::min((available + 1) / 2, static_cast<std::int64_t>(jobs.size()));
      Ring* ring = ring_.load(std::memory_order_acquire);
      for (std::int64_t i = 0; i < count; ++i) {
        jobs[static_cast<std::size_t>(i)] = ring->at(top + i).load(std::memory_order_relaxed);
      }
      if (top_.compare_exchange_strong(top, top + count)) return static_cast<std::size_t>(count);
    }
  }

 private:
  struct Ring {
    explicit Ring(std::int64_t slot_count)
        : size(slot_count), slots(static_cast<std::size_t>(slot_count)) {}
    std::atomic<Job*>& at(std::int64_t i) {
      return slots[static_cast<std::size_t>(i & (size - 1))];
    }

    std::int64_t size;
    std::vector<std::atomic<Job*>> slots;
  };

  Ring* grow(Ring& old, std::int64_t bottom) {
    Ring* ring = rings_.emplace_back(std::make_unique<Ring>(2 * old.size)).get();
    for (std::int64_t i = known_top_; i < bottom; ++i) {
      ring->at(i).store(old.at(i).load(std::memory_order_relaxed), std::memory_order_relaxed);
    }
    ring_.store(ring, std::memory_order_release);
    return ring;
  }

  alignas(64) std::atomic<std::int64_t> top_{0};
  alignas(64) std::atomic<std::int64_t> bottom_{0};
  std::atomic<Ring*> ring_;
  std::int64_t known_top_ = 0;
  std::vector<std::unique_ptr<Ring>> rings_;  // a thief may still be reading an old one
};

}  // namespace hetra::detail
