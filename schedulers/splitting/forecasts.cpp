#include "splitting/forecasts.hpp"

namespace hetra::policies {

double Forecasts::busy_joules(int device, Segment segment) const {
  return powers.busy_watts[static_cast<std::size_t>(device)] * of(device, segment).computing;
}

double Forecasts::score(const Partition& partition, const Timing& timing) const {
  double joules = 0;
  for (int device = 0; saves_energy() && device < std::ssize(partition); ++device)
    joules += busy_joules(device, partition[static_cast<std::size_t>(device)]);
  return powers.score(makespan(partition, timing), joules);
}

// Within any deadline, the most frugal devices should be filled first. Energy is then linear in the
// deadline until the next device joins, so the best is where the first few end together. Latencies
// can also make one device alone the best.
Partition Forecasts::best(const Lineup& lineup, const Timing& timing) const {
  const Partitioner fastest = partitioner(timing);
  Partition best = fastest.best(lineup);
  if (!saves_energy() || lineup.size() == 1) return best;
  double lowest = score(best, timing);
  const auto consider = [&](const Lineup& devices) {
    Partition partition = fastest.best(devices);
    if (const double own = score(partition, timing); own < lowest) {
      lowest = own;
      best = std::move(partition);
    }
  };
  for (const int device : lineup) consider({device});
  Lineup hungriest = lineup;
  std::ranges::stable_sort(hungriest, std::greater{},
                           [&](int device) { return busy_joules(device, all()); });
  Lineup rest = lineup;
  for (auto next = hungriest.begin(); rest.size() > 2; ++next) {
    std::erase(rest, *next);
    consider(rest);
  }
  return best;
}

}  // namespace hetra::policies
