#include <vector>

#include "random_device.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

class RandomSplit final : public Split {
 public:
  RandomSplit(const ReadyWork& work, int devices, std::mt19937_64& random)
      : chunks_(static_cast<std::size_t>(devices)) {
    const auto longest = static_cast<std::uint64_t>(work.length() / 2 + 1);
    for (Index begin = 0; begin < work.length();) {
      const Index end = std::min(work.length(), begin + 1 + static_cast<Index>(random() % longest));
      const int device = random_device_for(work, devices, random);
      chunks_[static_cast<std::size_t>(device)].push_back({begin, end});
      begin = end;
    }
  }

  std::optional<Segment> next(int device, int /*in_flight*/) override {
    auto& own = chunks_[static_cast<std::size_t>(device)];
    if (own.empty()) return std::nullopt;
    const Segment chunk = own.back();
    own.pop_back();
    return chunk;
  }

 private:
  std::vector<std::vector<Segment>> chunks_;
};

class RandomSplitter final : public Splitter {
 public:
  RandomSplitter(int devices, std::uint64_t seed) : devices_(devices), random_(seed) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    return std::make_unique<RandomSplit>(work, devices_, random_);
  }

 private:
  int devices_;
  std::mt19937_64 random_;
};

}  // namespace

std::unique_ptr<Splitter> random_splitter(int devices, std::uint64_t seed) {
  return std::make_unique<RandomSplitter>(devices, seed);
}

}  // namespace hetra::policies
