#include "trace/findings/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "trace/text.hpp"

namespace hetra::trace {

Time Evidence::bound(std::string_view kind) const {
  return std::ranges::find(analysis.bounds, kind, &Bound::kind)->time;
}

Time Evidence::lost(std::span<const Time> idle_of_each_device) const {
  Time total = 0;
  for (const Coverage& computing : activity.computing) total += computing.length();
  if (total == 0) return idle_of_each_device[trace().cpu] / activity.lanes[trace().cpu];
  Time elapsed = 0;
  for (DeviceIndex device = 0; device < idle_of_each_device.size(); ++device) {
    elapsed += scaled(idle_of_each_device[device] / activity.lanes[device],
                      part_of(activity.computing[device].length(), total));
  }
  return elapsed;
}

Time Evidence::lost(Cause cause) const {
  std::vector<Time> idle(analysis.devices.size());
  std::ranges::transform(analysis.devices, idle.begin(),
                         [&](const DeviceTime& device) { return device.idle_for(cause); });
  return lost(idle);
}

std::string Evidence::of_run(Time time) const {
  return fmt::format("{} ({} of the run)", duration_text(time),
                     percent_text(part_of(time, makespan())));
}

std::string Evidence::listed(const std::vector<NamedTime>& names) const {
  constexpr std::size_t most = 3;
  std::vector<std::string> items;
  std::size_t count = 0;
  for (const NamedTime& name : names) {
    // What is small beside the first would only distract.
    if (name.time < names.front().time / 20) break;
    if (++count <= most) items.push_back(in_quotes(trace().names[name.name]));
  }
  if (count > most) items.push_back(count_text(static_cast<std::int64_t>(count - most), "other"));
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    text += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
  }
  return text;
}

}  // namespace hetra::trace
