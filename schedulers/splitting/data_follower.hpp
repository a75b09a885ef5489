#pragma once

#include <cstdint>
#include <optional>

#include "splitting/forecasts.hpp"

namespace hetra::policies {

// Each kernel alone would choose its own boundaries, and data that they share would then cross the
// links at every launch. The first to notice gives way, for longer each time.
class DataFollower {
 public:
  // Launches are counted from the family's first.
  bool follows(std::uint64_t launch) const { return launch < until_; }
  bool is_suspicious() const { return has_strayed_; }

  // Where the data has been twice running, if that is better than `current`.
  std::optional<Partition> move_from(const Partition& current, const Forecasts& forecasts,
                                     std::uint64_t launch);

 private:
  bool has_strayed_ = false;
  std::uint64_t until_ = 0;
  std::uint64_t span_ = 16;
};

}  // namespace hetra::policies
