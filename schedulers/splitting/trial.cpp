#include "splitting/trial.hpp"

#include <algorithm>
#include <array>

namespace hetra::policies {
namespace {

struct Patience {
  int launches;   // between two looks at the question, since even a refusal takes time
  double budget;  // the part of the time that trials may add
};

// By the number of samples: soon while a bad one could be to blame, and then seldom.
constexpr std::array<Patience, 3> patience{{{1, 0.25}, {8, 0.015}, {32, 0.005}}};

}  // namespace

std::optional<Partition> trial_of(const Forecasts& forecasts, int device,
                                  const Partition& partition, double seconds,
                                  std::uint64_t launch) {
  const Forecast last = forecasts.of(device);
  const Patience& rule = patience[static_cast<std::size_t>(std::clamp(last.samples, 1, 3) - 1)];
  if (last.age < rule.launches || launch % static_cast<unsigned>(rule.launches) !=
                                      static_cast<unsigned>(device % rule.launches))
    return std::nullopt;
  const auto left_out = static_cast<double>(forecasts.known.size() - lineup_of(partition).size());
  const double usual = forecasts.score(partition, forecasts.settled);
  const double affordable = rule.budget * last.age * usual / left_out;

  const Index length = forecasts.work.length();
  const auto at_the_end = [&](Index parts) {
    const Index size = std::max<Index>(1, length / parts);
    return device == 0 ? Segment{0, size} : Segment{length - size, length};
  };
  // A larger one tells more, if it makes the launch no longer.
  const double limit = 1.1 * std::max(seconds, forecasts.settled(device, at_the_end(1024)));
  for (const Index parts : {4, 16, 64, 1024}) {
    const Segment own = at_the_end(parts);
    if (forecasts.settled(device, own) > limit) continue;
    Partition trial = with_room_for(device, own, partition);
    const double loss = forecasts.score(trial, forecasts.moving) - usual +
                        forecasts.work.seconds_to_send(device, own);
    if (loss <= affordable) return trial;
  }
  return std::nullopt;
}

}  // namespace hetra::policies
