#include "placement/task_times.hpp"

#include <algorithm>
#include <cmath>

#include "placement/ranking.hpp"

namespace hetra::policies {
namespace {

// For a task of which nothing at all is known. It only has to make the queues count.
constexpr double unknown_seconds = 1e-3;

}  // namespace

TaskTimes::TaskTimes(std::span<const DeviceInfo> devices) : devices_(devices) {
  for (int device = 0; device < std::ssize(devices); ++device)
    flops_.push_back(nominal_flops(device));
}

int TaskTimes::slots(int device) const {
  return info(device).kind == DeviceKind::cpu ? info(device).compute_units : 1;
}

double TaskTimes::seconds(const ReadyWork& work, int device) const {
  const auto forecast = work.forecast(device, whole);
  return forecast ? forecast->seconds - forecast->staging : guess(work, device);
}

double TaskTimes::guess(const ReadyWork& work, int device) const {
  const double latency = info(device).launch_seconds;
  // A twin that has run it says more than any data sheet.
  double fastest = INFINITY;
  for (int other = 0; other < std::ssize(devices_); ++other) {
    const auto forecast = other == device ? std::nullopt : work.forecast(other, whole);
    if (!forecast) continue;
    if (info(other).name == info(device).name) return forecast->seconds;
    fastest = std::min(fastest, forecast->seconds);
  }
  const double flops = work.declared_flops();
  if (flops > 0) return latency + flops / flops_[static_cast<std::size_t>(device)];
  return latency + (std::isfinite(fastest) ? fastest : unknown_seconds);
}

void TaskTimes::ended(const ReadyWork& work, int device) {
  const auto forecast = work.forecast(device, whole);
  const double flops = work.declared_flops();
  // A short task measures the latency and not the rate.
  if (!forecast || flops <= 0 || forecast->seconds < 4 * info(device).launch_seconds) return;
  double& rate = flops_[static_cast<std::size_t>(device)];
  rate = std::sqrt(rate * flops / forecast->seconds);
}

}  // namespace hetra::policies
