#pragma once

#include <hetra/policy.hpp>

#include <utility>
#include <vector>

namespace hetra::policies {

// Contiguous segments, in the order of the devices, whose costs are in proportion to `shares`.
// Devices that cannot run the work get none, and the others divide their part.
std::vector<Segment> segments_for(const ReadyWork& work, std::vector<double> shares);

// Gives each device its segment as one chunk.
class FixedSplit : public Split {
 public:
  explicit FixedSplit(std::vector<Segment> segments) : segments_(std::move(segments)) {}

  std::optional<Segment> next(int device, int /*in_flight*/) override {
    const Segment chunk = std::exchange(segments_[static_cast<std::size_t>(device)], {});
    return chunk.empty() ? std::nullopt : std::optional(chunk);
  }

 private:
  std::vector<Segment> segments_;
};

}  // namespace hetra::policies
