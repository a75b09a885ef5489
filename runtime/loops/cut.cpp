#include "loops/cut.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

// Up to this size, a launch only prepares or finishes scalars.
constexpr double most_scalar_bytes = 256;

Index position_at(const LoopStep& step, double row) {
  const auto length = static_cast<double>(step.length);
  double position = row * length;
  if (const auto& map = step.rows)
    position = (std::round(row * map->rows) / map->rows - map->first) / map->for_each;
  return std::llround(std::clamp(position, 0.0, length));
}

}  // namespace

DeviceSet Cut::devices() const {
  DeviceSet devices;
  for (const Band& band : bands) devices.add(band.device);
  return devices;
}

DeviceId Cut::owner_of(double row) const {
  return std::find_if(bands.begin(), bands.end() - 1,
                      [&](const Band& band) { return row < band.end; })
      ->device;
}

double Cut::share_of(DeviceId device) const {
  double begin = 0;
  for (const Band& band : bands) {
    if (band.device == device) return band.end - begin;
    begin = band.end;
  }
  return 0;
}

double Cut::distance_to(const Cut& other) const {
  double kept = 0;
  for (const Band& band : bands) {
    const auto same = std::ranges::find(other.bands, band.device, &Band::device);
    if (same == other.bands.end()) continue;
    const double begin =
        std::max(band.end - share_of(band.device), same->end - other.share_of(band.device));
    kept += std::max(0.0, std::min(band.end, same->end) - begin);
  }
  return 1 - kept;
}

std::vector<DevicePart> Cut::parts_of(const LoopStep& step, DeviceId cpu) const {
  const Segment all{0, step.length};
  const DeviceId stand_in = step.able.contains(cpu) ? cpu : *step.able.begin();
  if (is_shared() && (step.length == 1 || (!step.rows && !step.is_major))) {
    const auto largest = std::ranges::max_element(step.accesses, {}, &LoopAccess::bytes);
    // The host combines what several devices reduce, so that is where scalars are.
    const bool is_scalar = step.bytes <= most_scalar_bytes && largest->to - largest->from > 0.5;
    const DeviceId owner = owner_of(largest->from);
    return {{!is_scalar && step.able.contains(owner) ? owner : stand_in, all}};
  }
  std::vector<DevicePart> parts;
  Index begin = 0;
  for (const Band& band : bands) {
    const Index end = &band == &bands.back() ? all.end : position_at(step, band.end);
    if (end > begin && step.able.contains(band.device))
      parts.push_back({band.device, {std::exchange(begin, end), end}});
  }
  if (parts.empty()) return {{stand_in, all}};
  parts.back().segment.end = all.end;
  return parts;
}

}  // namespace hetra::detail
