#include <algorithm>
#include <numeric>
#include <utility>

#include "splitting/portions.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

// Gives each device its segment as one chunk.
class FixedSplit final : public Split {
 public:
  FixedSplit(const ReadyWork& work, const std::vector<double>& shares) {
    const Segment all{0, work.length()};
    const double cost = work.cost(all);
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    double so_far = 0;
    Index begin = 0;
    for (const double share : shares) {
      so_far += share;
      Index end = begin;
      if (share > 0) {
        end = so_far == sum ? all.end : std::max(begin, work.position_at(all, cost * so_far / sum));
      }
      segments_.push_back({std::exchange(begin, end), end});
    }
  }

  std::optional<Segment> next(int device, int /*in_flight*/) override {
    const Segment chunk = std::exchange(segments_[static_cast<std::size_t>(device)], {});
    return chunk.empty() ? std::nullopt : std::optional(chunk);
  }

 private:
  std::vector<Segment> segments_;
};

class StaticSplitter final : public Splitter {
 public:
  explicit StaticSplitter(std::vector<double> shares) : shares_(std::move(shares)) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    work.explain("the shares are fixed");
    return std::make_unique<FixedSplit>(work, shares_among_able(work, shares_));
  }

 private:
  std::vector<double> shares_;
};

}  // namespace

std::unique_ptr<Splitter> static_splitter(std::vector<double> shares) {
  return std::make_unique<StaticSplitter>(std::move(shares));
}

std::vector<double> nominal_shares(std::span<const DeviceInfo> devices) {
  std::vector<double> shares;
  shares.reserve(devices.size());
  for (const DeviceInfo& device : devices) shares.push_back(device.nominal_gflops);
  return shares;
}

}  // namespace hetra::policies
