#pragma once

#include <memory>
#include <string>
#include <vector>

#include "splitting/contested_split.hpp"
#include "splitting/data_follower.hpp"
#include "splitting/forecasts.hpp"

namespace hetra::policies {

// The partition on which a family has settled. It moves only when the gain repays the copies.
class StandingPartition {
 public:
  // At least one device is known.
  std::unique_ptr<Split> next_launch(const Forecasts& forecasts);

 private:
  bool uses(int device) const { return !partition_[static_cast<std::size_t>(device)].empty(); }
  void adapt_to(const Forecasts& forecasts);
  std::vector<double> times(const Forecasts& forecasts) const;
  bool is_due(const Forecasts& forecasts) const;
  double least_gain(const Forecasts& forecasts) const;
  Partition ideal_partition(const Forecasts& forecasts);
  void replan(const Forecasts& forecasts);
  std::string reason(const Forecasts& forecasts, bool is_held_back) const;

  Partition partition_;
  Index length_ = 0;
  std::size_t arrangement_ = 0;  // of the devices along the range
  std::vector<Margin> margins_;
  std::vector<double> planned_times_;
  std::string reason_;
  int launches_since_move_ = 0;
  std::uint64_t launches_planned_ = 0;
  DataFollower follower_;
  int moves_in_a_row_ = 0;
  double seconds_since_plan_ = 0;
};

}  // namespace hetra::policies
