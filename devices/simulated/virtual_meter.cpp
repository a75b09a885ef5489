#include "simulated/virtual_meter.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

class VirtualMeter final : public EnergyMeter {
 public:
  VirtualMeter(const Executor& clock, BusyTime& busy, Watts watts, int count)
      : clock_(clock), busy_(busy), watts_(watts), count_(count) {}

  Reading read() override {
    const double busy = busy_.so_far();
    return {watts_.idle * clock_.now() + watts_.added_when_busy * busy, busy / count_};
  }
  double period() const override { return 0; }

 private:
  const Executor& clock_;
  BusyTime& busy_;
  Watts watts_;
  int count_;
};

}  // namespace

void BusyTime::retire(double now) {
  std::erase_if(stints_, [&](const Stint& stint) {
    if (stint.end <= now) retired_ += (stint.end - stint.start) * stint.cores;
    return stint.end <= now;
  });
}

void BusyTime::add(double start, double end, int cores) {
  const std::scoped_lock lock(mutex_);
  if (stints_.size() == stints_.capacity()) {
    retire(clock_.now());
    stints_.reserve(2 * stints_.size());
  }
  stints_.push_back({start, end, cores});
}

double BusyTime::so_far() {
  const std::scoped_lock lock(mutex_);
  const double now = clock_.now();
  retire(now);
  double seconds = retired_;
  for (const Stint& stint : stints_) seconds += std::max(0.0, now - stint.start) * stint.cores;
  return seconds;
}

std::unique_ptr<EnergyMeter> BusyTime::meter(const Processor& processor, int count) {
  if (!processor.watts) return nullptr;
  return std::make_unique<VirtualMeter>(clock_, *this, *processor.watts, count);
}

}  // namespace hetra::detail
