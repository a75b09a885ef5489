#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <exception>
#include <utility>

#include "function_ref.hpp"
#include "support/spin_lock.hpp"

namespace hetra::detail {

// The shares of one brief launch, on offer to the workers that are spinning for a job. All that
// they need is in one cache line, since every further line delays the launch by a tenth of a
// microsecond. The offering thread runs whatever nobody takes, so no worker has to come.
class alignas(64) OpenShares {
 public:
  // False if another launch is on offer. Otherwise the caller keeps the share `own`, and has to
  // call finish().
  bool offer(int shares, int own, FunctionRef<void(int)> run) {
    if (is_taken_.exchange(true, std::memory_order_acquire)) return false;
    run_ = run;
    unfinished_.store(shares, std::memory_order_relaxed);
    unclaimed_.store((~std::uint64_t{0} >> (64 - shares)) ^ (std::uint64_t{1} << own),
                     std::memory_order_release);
    return true;
  }

  bool any() const { return unclaimed_.load(std::memory_order_relaxed) != 0; }

  // A core takes the share with its own number first, whose data it had last time.
  void help(int core) {
    const std::uint64_t preferred = std::uint64_t{1} << (core & 63);
    for (std::uint64_t open = 0; (open = unclaimed_.load(std::memory_order_relaxed)) != 0;) {
      const std::uint64_t bit = (open & preferred) != 0 ? preferred : std::bit_floor(open);
      if (!unclaimed_.compare_exchange_weak(open, open ^ bit, std::memory_order_acquire)) continue;
      run(run_, std::countr_zero(bit));
    }
  }

  void finish(int own, FunctionRef<void(int)> function) {
    run(function, own);
    help(own);
    for (Backoff backoff; unfinished_.load(std::memory_order_acquire) != 0;) backoff.pause();
    const std::exception_ptr error = std::exchange(error_, nullptr);
    has_failed_.store(false, std::memory_order_relaxed);
    is_taken_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
  }

 private:
  void run(FunctionRef<void(int)> function, int share) {
    try {
      function(share);
    } catch (...) {
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
    unfinished_.fetch_sub(1, std::memory_order_release);
  }

  std::atomic<std::uint64_t> unclaimed_{0};  // a bit for each share
  FunctionRef<void(int)> run_;
  std::atomic<int> unfinished_{0};
  std::atomic<bool> is_taken_{false};
  std::atomic<bool> has_failed_{false};
  std::exception_ptr error_;
};

}  // namespace hetra::detail
