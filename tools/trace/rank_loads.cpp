#include "trace/rank_loads.hpp"

#include <algorithm>

namespace hetra::trace {

RankLoads::RankLoads(const Activity& activity)
    : activity_(activity),
      workers_(std::max<int>(
          1, activity.lanes[activity.trace.cpu] / static_cast<int>(activity.trace.ranks))),
      loads_(activity.trace.ranks) {
  for (const Lane& lane : activity.trace.lanes) loads_[lane.rank].idle += lane.role == Role::worker;
  for (const Load& load : loads_) count(load, 1);
}

void RankLoads::count(const Load& load, int sign) {
  const std::int64_t idle = std::max<std::int64_t>(load.idle, 0);
  const std::int64_t held = load.waits == 0 && idle > 0 ? 1 : 0;
  totals_.held += sign * held;
  totals_.could_start += sign * std::min(load.ready, idle - held);
  totals_.lacking += sign * std::max<std::int64_t>(load.ready - idle, 0);
}

void RankLoads::apply(const Change& change) {
  const Trace& trace = activity_.trace;
  const auto add = [&](LaneIndex lane, std::int64_t Load::* member, int amount) {
    Load& load = loads_[trace.lanes[lane].rank];
    count(load, -1);
    load.*member += std::int64_t{amount} * change.step;
    count(load, 1);
  };
  if (change.state == State::program_waits) {
    add(change.subject, &Load::waits, 1);
  } else if (change.state == State::running) {
    const LaneIndex lane = trace.slices[change.subject].lane;
    if (trace.lanes[lane].role == Role::worker) add(lane, &Load::idle, -1);
  } else if (change.state == State::ready && !activity_.slices[change.subject].empty() &&
             (trace.tasks[change.subject].devices & device_bit(trace.cpu)) != 0) {
    add(trace.slices[activity_.slices[change.subject].front()].lane, &Load::ready,
        activity_.is_launch(change.subject) ? workers_ : 1);
  }
}

}  // namespace hetra::trace
