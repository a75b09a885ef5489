#include "cuda/timeline.hpp"

#include <algorithm>
#include <utility>

#include "cuda/lane.hpp"

namespace hetra::detail::cuda {
namespace {

double seconds_between(const Owned<CUevent>& earlier, const Owned<CUevent>& later) {
  float milliseconds = 0;
  check(driver().cuEventElapsedTime(&milliseconds, earlier.get(), later.get()),
        "cuEventElapsedTime");
  return milliseconds * 1e-3;
}

}  // namespace

Interval::Interval(CUcontext context, CUstream on)
    : stream(on),
      start(make_event(context, CU_EVENT_DEFAULT)),
      end(make_event(context, CU_EVENT_BLOCKING_SYNC)),
      issued(host_seconds()) {
  check(driver().cuEventRecord(start.get(), stream), "cuEventRecord");
}

void Interval::close() const { check(driver().cuEventRecord(end.get(), stream), "cuEventRecord"); }

Outcome Timeline::finish(Interval& interval) {
  wait_for(interval.end.get());
  const double seen = host_seconds();
  const double start =
      previous_end_ ? previous_time_ + seconds_between(previous_end_, interval.start) : 0;
  const double end = start + seconds_between(interval.start, interval.end);
  previous_end_ = std::move(interval.end);
  previous_time_ = end;

  const double offset = clock_.update(interval.issued, start, end, seen);
  const auto on_host = [&](double time) {
    return std::clamp(time + offset, interval.issued, seen);
  };
  return {nullptr, on_host(start), on_host(end)};
}

}  // namespace hetra::detail::cuda
