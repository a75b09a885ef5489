#include "trace/clock.hpp"

#include <algorithm>
#include <fstream>
#include <string>

namespace hetra::detail {
namespace {

// Many things happen at one instant of a simulation, and these bits keep their order.
constexpr int order_bits = 16;

// Linux keeps its own time by the counter only if that is steady, and the same on every core.
bool counter_is_reliable() {
  std::string source;
  std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
  return source == "tsc";
}

}  // namespace

TraceClock::TraceClock(const Executor& executor, double origin, bool simulated)
    : executor_(executor),
      origin_(origin),
      source_(simulated               ? Source::simulation
              : counter_is_reliable() ? Source::counter
                                      : Source::system),
      anchor_(read_both()) {}

Ticks TraceClock::ticks_from_executor() {
  const auto time = static_cast<Ticks>(from_seconds(executor_.now()));
  if (!simulated()) return time;
  Ticks latest = latest_.load();
  for (;;) {
    const Ticks next = std::max(latest + 1, time << order_bits);
    if (latest_.compare_exchange_weak(latest, next)) return next;
  }
}

// The quickest of a few tries, since the thread may lose its core between the two clocks.
TraceClock::Reading TraceClock::read_both() {
  Reading best;
  for (Ticks least = ~Ticks{0}, tries = 0; tries < 5; ++tries) {
    const Ticks before = now();
    const Nanoseconds time = from_seconds(executor_.now());
    const Ticks taken = now() - before;
    if (taken >= least) continue;
    least = taken;
    best = {before + taken / 2, time};
  }
  return best;
}

// Each stretch has a rate of its own, so the ticks follow whatever corrects the system's clock.
Ticks TraceClock::synchronise() {
  if (simulated()) return latest_;
  const Ticks ticks = now();
  if (source_ == Source::system) return ticks;
  const Reading reading = read_both();
  tick_length_ = static_cast<double>(reading.time - anchor_.time) /
                 static_cast<double>(reading.ticks - anchor_.ticks);
  anchor_ = reading;
  return ticks;
}

Nanoseconds TraceClock::from_ticks(Ticks ticks) const {
  if (source_ != Source::counter) {
    return static_cast<Nanoseconds>(simulated() ? ticks >> order_bits : ticks);
  }
  const auto before = static_cast<double>(static_cast<std::int64_t>(anchor_.ticks - ticks));
  return std::max<Nanoseconds>(0, anchor_.time - static_cast<Nanoseconds>(before * tick_length_));
}

}  // namespace hetra::detail
