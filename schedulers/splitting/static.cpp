#include "splitting/fixed_split.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

class StaticSplitter final : public Splitter {
 public:
  explicit StaticSplitter(std::vector<double> shares) : shares_(std::move(shares)) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    return std::make_unique<FixedSplit>(segments_for(work, shares_));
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
