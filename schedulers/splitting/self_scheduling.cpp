// Splitters that hand out the range from its front, to devices as they fall idle.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "splitting/portions.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

constexpr double dynamic_chunks_for_each_device = 16;

// The cost of the next chunk of a device, or 0.
using ChunkRule = std::function<double(std::size_t device, int in_flight, double remaining_cost)>;

class SelfScheduledSplit final : public Split {
 public:
  SelfScheduledSplit(const ReadyWork& work, ChunkRule rule)
      : work_(work), rule_(std::move(rule)), remaining_{0, work.length()} {}

  std::optional<Segment> next(int device, int in_flight) override {
    const double cost = rule_(static_cast<std::size_t>(device), in_flight, work_.cost(remaining_));
    if (cost <= 0) return std::nullopt;
    return take_front(work_, remaining_, cost);
  }

  // Any device may get any part, and one allocation is cheaper than one for each chunk.
  Segment reach(int /*device*/, Segment /*chunk*/) const override { return {0, work_.length()}; }

 private:
  const ReadyWork& work_;
  ChunkRule rule_;
  Segment remaining_;
};

class DynamicSplitter final : public Splitter {
 public:
  explicit DynamicSplitter(std::span<const DeviceInfo> devices) : devices_(devices) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    const double cost = work.cost({0, work.length()}) / dynamic_chunks_for_each_device /
                        static_cast<double>(devices_.size());
    work.explain("equal chunks, each for the first device to fall idle");
    return std::make_unique<SelfScheduledSplit>(
        work, [cost](std::size_t /*device*/, int in_flight, double /*remaining*/) {
          return in_flight == 0 ? cost : 0;
        });
  }

 private:
  std::span<const DeviceInfo> devices_;
};

class HGuidedSplitter final : public Splitter {
 public:
  HGuidedSplitter(std::span<const DeviceInfo> devices, std::vector<double> shares)
      : devices_(devices), shares_(std::move(shares)) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    const Segment all{0, work.length()};
    const double total = work.cost(all);
    const double item_cost = total / static_cast<double>(work.items(all));
    work.explain("each device took half of its given share of what remained");
    return std::make_unique<SelfScheduledSplit>(
        work, [this, total, item_cost, shares = shares_among_able(work, shares_)](
                  std::size_t device, int in_flight, double remaining) {
          if (in_flight > 0 || shares[device] == 0) return 0.0;
          // A CPU is filled by a few items, and would end on chunks that are all overhead.
          const double least =
              std::max(item_cost * static_cast<double>(devices_[device].items_to_fill),
                       total * shares[device] / 128);
          return std::max(least, remaining * shares[device] / 2);
        });
  }

 private:
  std::span<const DeviceInfo> devices_;
  std::vector<double> shares_;
};

}  // namespace

std::unique_ptr<Splitter> dynamic_splitter(std::span<const DeviceInfo> devices) {
  return std::make_unique<DynamicSplitter>(devices);
}

std::unique_ptr<Splitter> hguided_splitter(std::span<const DeviceInfo> devices,
                                           std::vector<double> shares) {
  return std::make_unique<HGuidedSplitter>(devices, std::move(shares));
}

}  // namespace hetra::policies
