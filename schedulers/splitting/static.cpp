#include <utility>

#include "splitting/portions.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

// Gives each device its segment as one chunk.
class FixedSplit final : public Split {
 public:
  explicit FixedSplit(std::vector<Segment> segments) : segments_(std::move(segments)) {}

  std::optional<Segment> next(int device, int /*in_flight*/) override {
    const Segment chunk = std::exchange(segments_[static_cast<std::size_t>(device)], {});
    return chunk.empty() ? std::nullopt : std::optional(chunk);
  }

  bool is_settled() const override { return true; }

 private:
  std::vector<Segment> segments_;
};

class StaticSplitter final : public Splitter {
 public:
  explicit StaticSplitter(std::vector<double> shares) : shares_(std::move(shares)) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    work.explain("the shares are fixed");
    return std::make_unique<FixedSplit>(work.divided(shares_among_able(work, shares_)));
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
