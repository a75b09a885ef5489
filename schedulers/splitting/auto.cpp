#include <map>

#include "splitting/course.hpp"
#include "splitting/exploring_split.hpp"
#include "splitting/splitters.hpp"

namespace hetra::policies {
namespace {

bool needs_exploring(const Outlook& outlook) {
  if (outlook.known.empty()) return true;
  for (int device = 0; device < outlook.count(); ++device) {
    if (!outlook.work.can_run_on(device) || outlook.knows(device)) continue;
    const double seconds = outlook.settled(outlook.fastest_alone(), outlook.all());
    if (worth_trying(outlook.work, seconds, outlook.info(device))) return true;
  }
  return false;
}

class AutoSplitter final : public Splitter {
 public:
  explicit AutoSplitter(std::span<const DeviceInfo> devices) : devices_(devices) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    const Outlook outlook(work, devices_);
    if (!needs_exploring(outlook)) return courses_[work.family()].next_launch(outlook);
    courses_.erase(work.family());
    work.explain("exploring: each device takes shrinking chunks, by the speed that it shows");
    return std::make_unique<ExploringSplit>(work, devices_);
  }

 private:
  std::span<const DeviceInfo> devices_;
  std::map<std::uint64_t, Course> courses_;  // by family
};

}  // namespace

std::unique_ptr<Splitter> auto_splitter(std::span<const DeviceInfo> devices) {
  return std::make_unique<AutoSplitter>(devices);
}

}  // namespace hetra::policies
