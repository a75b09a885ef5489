#pragma once

#include <hetra/policy.hpp>

#include <vector>

#include "splitting/partition.hpp"

namespace hetra::policies {

// A stretch around the boundary of two devices, which they take from both ends as they fall idle.
struct Margin {
  struct Side {
    int device = 0;
    double seconds_for_each = 0;  // position
    double price = 0;             // seconds that one more chunk adds
  };

  Segment segment;
  Side before;
  Side after;
};

// The margins that are worth having: no forecast foresees noise, and a margin absorbs it, but it
// costs further chunks, and data that changes hands.
std::vector<Margin> margins_for(const ReadyWork& work, const Partition& partition);

// Gives each device its segment less the margins, and then pieces of those.
class ContestedSplit final : public Split {
 public:
  ContestedSplit(const ReadyWork& work, Partition partition, std::vector<Margin> margins,
                 double seconds, bool is_settled);

  std::optional<Segment> next(int device, int in_flight) override;
  Segment reach(int device, Segment chunk) const override;
  bool is_settled() const override { return is_settled_; }

 private:
  const ReadyWork& work_;
  Partition cores_;
  Partition reaches_;
  std::vector<Margin> margins_;
  double seconds_;  // of the whole launch
  bool is_settled_;
};

}  // namespace hetra::policies
