#include "splitting/data_follower.hpp"

#include <utility>

namespace hetra::policies {

std::optional<Partition> DataFollower::move_from(const Partition& current,
                                                 const Forecasts& forecasts, std::uint64_t launch) {
  const bool following = follows(launch);
  const double now = forecasts.score(current, forecasts.as_found);
  const Timing in_place = [&](int device, Segment segment) {
    const Forecast usual = forecasts.of(device, segment);
    return usual.seconds - usual.staging;
  };
  const bool had_strayed = std::exchange(has_strayed_, false);
  if (!following && 0.8 * now < forecasts.score(current, in_place)) return std::nullopt;
  Partition nearest = forecasts.best(forecasts.known, forecasts.as_found);
  if (forecasts.score(nearest, forecasts.as_found) > (following ? 0.95 : 0.8) * now)
    return std::nullopt;
  // A wait() also moves the data, by handing it back to the host, and that does not come again. So
  // the data has to be found elsewhere twice in a row.
  has_strayed_ = !had_strayed;
  if (has_strayed_) return std::nullopt;
  if (!following) until_ = launch + (span_ *= 4);
  return nearest;
}

}  // namespace hetra::policies
