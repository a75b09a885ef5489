#pragma once

#include <memory>
#include <string>
#include <vector>

#include "splitting/contested_split.hpp"
#include "splitting/data_follower.hpp"
#include "splitting/outlook.hpp"

namespace hetra::policies {

// The partition on which a family has settled. It moves only when the gain repays the copies.
class Course {
 public:
  // At least one device is known.
  std::unique_ptr<Split> next_launch(const Outlook& outlook);

 private:
  bool uses(int device) const { return !partition_[static_cast<std::size_t>(device)].empty(); }
  void adapt_to(const Outlook& outlook);
  std::vector<double> times(const Outlook& outlook) const;
  bool is_due(const Outlook& outlook) const;
  double least_gain(const Outlook& outlook) const;
  Partition ideal_partition(const Outlook& outlook);
  void replan(const Outlook& outlook);
  std::string reason(const Outlook& outlook, bool is_held_back) const;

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
