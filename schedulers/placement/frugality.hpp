#pragma once

#include "placement/task_times.hpp"

namespace hetra::policies {

// What --objective asks of the placement of one task.
//
// Under a long queue, any device shortens the wait. So the queues cannot tell whether a device
// repays its energy, and it is decided here as for an endless supply of such tasks.
class Frugality {
 public:
  Frugality(const ReadyWork& work, const TaskTimes& times, const Powers& powers);

  bool allows(int device) const { return premiums_.empty() || premium(device) < INFINITY; }
  // The seconds that the task's energy there counts for. Infinite where it is not allowed.
  double premium(int device) const {
    return premiums_.empty() ? 0 : premiums_[static_cast<std::size_t>(device)];
  }

 private:
  std::vector<double> premiums_;  // none if only time counts
};

}  // namespace hetra::policies
