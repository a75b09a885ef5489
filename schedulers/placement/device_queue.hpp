#pragma once

#include "placement/ranking.hpp"

namespace hetra::policies {

// The tasks that wait for one device. Their data is fetched a few at a time and the most urgent
// first, since a link cannot be overtaken. Meanwhile the device runs those whose data is there.
class DeviceQueue {
 public:
  using Entry = RankedWork::value_type;

  explicit DeviceQueue(int device) : device_(device) {}

  bool empty() const { return staged_.empty() && fetching_.empty() && unfetched_.empty(); }
  void push(const Entry& entry, bool is_staged);
  // These need it not to be empty.
  Entry pop();
  Entry last() const;
  void erase(Rank rank);

 private:
  void fetch_ahead();

  int device_;
  RankedWork staged_;
  RankedWork fetching_;
  RankedWork unfetched_;
  int overtakings_ = 0;  // of the most urgent task, in a row
};

}  // namespace hetra::policies
