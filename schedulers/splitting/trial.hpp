#pragma once

#include <optional>

#include "splitting/forecasts.hpp"

namespace hetra::policies {

// A device that `partition` leaves out is measured again once the launches since its last turn
// have paid for that. Returns the partition for such a trial, if one is due.
std::optional<Partition> trial_of(const Forecasts& forecasts, int device,
                                  const Partition& partition, double seconds, std::uint64_t launch);

}  // namespace hetra::policies
