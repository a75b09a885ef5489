#include "placement/frugality.hpp"

#include "placement/ranking.hpp"

namespace hetra::policies {

Frugality::Frugality(const ReadyWork& work, const TaskTimes& times, const Powers& powers) {
  if (powers.objective == Objective::time) return;
  struct Offer {
    int device;
    double seconds;
    double joules;
  };
  std::vector<Offer> offers;
  for (int device = 0; const double watts : powers.busy_watts) {
    if (work.can_run_on(device)) {
      const double seconds = std::max(times.seconds(work, device), 1e-9);
      const auto forecast = work.forecast(device, whole);
      offers.push_back({device, seconds,
                        watts / times.slots(device) * (forecast ? forecast->computing : seconds)});
    }
    ++device;
  }
  std::ranges::stable_sort(offers, {}, &Offer::joules);

  double rate = 0;  // tasks a second
  double watts = 0;
  double lowest = INFINITY;
  std::size_t worthwhile = 0;
  for (std::size_t count = 1; const Offer& offer : offers) {
    const double own_rate = times.slots(offer.device) / offer.seconds;
    rate += own_rate;
    watts += own_rate * offer.joules;
    if (const double score = powers.score(1 / rate, watts / rate); score < lowest) {
      lowest = score;
      worthwhile = count;
    }
    ++count;
  }
  // Tasks that follow each other do best on this one.
  const auto alone = [&](const Offer& offer) { return powers.score(offer.seconds, offer.joules); };
  const int best_alone = std::ranges::min(offers, {}, alone).device;
  premiums_.assign(powers.busy_watts.size(), INFINITY);
  for (std::size_t place = 0; const Offer& offer : offers) {
    if (place++ < worthwhile || offer.device == best_alone)
      premiums_[static_cast<std::size_t>(offer.device)] = alone(offer) - offer.seconds;
  }
}

}  // namespace hetra::policies
