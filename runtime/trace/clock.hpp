#pragma once

#include <atomic>
#include <cmath>

#include "executor.hpp"
#include "trace/records.hpp"

namespace hetra::detail {

// Ticks that order the records of all threads, and are converted to time only later. On x86 they
// are the processor's counter, which takes a third as long to read as the system's clock.
class TraceClock {
 public:
  // `origin` is the executor's time when the runtime started.
  TraceClock(const Executor& executor, double origin, bool simulated);

  Ticks now() {
#ifdef __x86_64__
    if (source_ == Source::counter) [[likely]] {
      return __builtin_ia32_rdtsc();
    }
#endif
    return ticks_from_executor();
  }
  bool simulated() const { return source_ == Source::simulation; }

  // The rest is for one thread. This makes all ticks up to the one that it returns convertible.
  Ticks synchronise();
  Nanoseconds from_ticks(Ticks ticks) const;
  Nanoseconds from_seconds(double seconds) const { return std::llround((seconds - origin_) * 1e9); }

 private:
  enum class Source : std::uint8_t { counter, system, simulation };
  struct Reading {
    Ticks ticks = 0;
    Nanoseconds time = 0;
  };

  Ticks ticks_from_executor();
  Reading read_both();

  const Executor& executor_;
  const double origin_;
  const Source source_;
  alignas(64) std::atomic<Ticks> latest_{0};  // of a simulation
  Reading anchor_;
  double tick_length_ = 0;
};

}  // namespace hetra::detail
