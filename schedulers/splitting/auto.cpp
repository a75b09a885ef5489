#include <map>

#include "splitting/exploring_split.hpp"
#include "splitting/splitters.hpp"
#include "splitting/standing_partition.hpp"

namespace hetra::policies {
namespace {

bool needs_exploring(const Forecasts& forecasts) {
  if (forecasts.known.empty()) return true;
  for (int device = 0; device < forecasts.count(); ++device) {
    if (!forecasts.work.can_run_on(device) || forecasts.knows(device)) continue;
    const double seconds = forecasts.settled(forecasts.fastest_alone(), forecasts.all());
    if (worth_trying(forecasts.work, seconds, forecasts.info(device))) return true;
  }
  return false;
}

class AutoSplitter final : public Splitter {
 public:
  explicit AutoSplitter(const PolicyContext& context)
      : devices_(context.devices), powers_(context.powers) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    const Forecasts forecasts(work, devices_, powers_());
    if (!needs_exploring(forecasts)) return partitions_[work.family()].next_launch(forecasts);
    partitions_.erase(work.family());
    work.explain("exploring: each device takes shrinking chunks, by the speed that it shows");
    return std::make_unique<ExploringSplit>(work, devices_);
  }

 private:
  std::span<const DeviceInfo> devices_;
  std::function<Powers()> powers_;
  std::map<std::uint64_t, StandingPartition> partitions_;  // by family
};

}  // namespace

std::unique_ptr<Splitter> auto_splitter(const PolicyContext& context) {
  return std::make_unique<AutoSplitter>(context);
}

}  // namespace hetra::policies
