#include "trace/trace.hpp"

namespace hetra::trace {

std::optional<double> Power::joules() const {
  if (watts.empty() || !why_none.empty()) return std::nullopt;
  double sum = 0;
  for (std::size_t i = 1; i < watts.size(); ++i)
    sum += watts[i - 1].value * 1e-9 * static_cast<double>(watts[i].time - watts[i - 1].time);
  return sum;
}

Energy Trace::energy() const {
  double sum = 0;
  for (std::size_t device = 0; device < power.size(); ++device) {
    const Power& own = power[device];
    if (!own.why_none.empty()) return {.why_no_joules = devices[device].id + ": " + own.why_none};
    sum += own.joules().value_or(0);
  }
  if (power[cpu].watts.empty()) return {.why_no_joules = "the trace has no figures of power"};
  return {sum};
}

}  // namespace hetra::trace
