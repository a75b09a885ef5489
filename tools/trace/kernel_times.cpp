#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "trace/limits.hpp"
#include "trace/totals.hpp"

namespace hetra::trace {
namespace {

// In nanoseconds of the whole device; 0 if that is not known.
double least_time(const Part& part, const Device& device, bool is_single) {
  if (!device.roof) return 0;
  const auto at = [](double amount, double rate) { return rate > 0 ? 1e9 * amount / rate : 0; };
  return std::max(at(part.flops + part.counted_flops,
                     is_single ? device.roof->single_flops : device.roof->flops),
                  at(part.bytes + part.counted_bytes, device.roof->bytes));
}

}  // namespace

std::vector<KernelTime> kernel_times(const Activity& activity) {
  const Trace& trace = activity.trace;
  std::vector<KernelTime> kernels;
  std::unordered_map<std::uint64_t, std::size_t> places;
  std::vector<std::pair<DeviceIndex, Time>> uses;  // of one task
  for (TaskIndex index = 0; index < trace.tasks.size(); ++index) {
    const Task& task = trace.tasks[index];
    uses.clear();
    for (const std::uint32_t place : activity.slices[index]) {
      const DeviceIndex device = activity.device_of(trace.slices[place]);
      auto use = std::ranges::find(uses, device, &std::pair<DeviceIndex, Time>::first);
      if (use == uses.end()) use = uses.insert(use, {device, 0});
      use->second += trace.slices[place].time.length();
    }
    for (const auto& [device, busy] : uses) {
      const auto [entry, is_new] =
          places.try_emplace(task.name * most_devices + device, kernels.size());
      if (is_new) kernels.push_back({.name = task.name, .device = device});
      KernelTime& kernel = kernels[entry->second];
      ++kernel.tasks;
      kernel.busy += busy;
      if (device == trace.cpu) kernel.cpu_code = std::max(kernel.cpu_code, task.cpu_code);
      bool is_declared = false;
      double least = 0;
      for (const std::uint32_t place : activity.parts[index]) {
        const Part& part = trace.parts[place];
        if (part.device != device) continue;
        least += least_time(part, trace.devices[device], task.single);
        if (part.flops + part.bytes == 0) continue;
        is_declared = true;
        kernel.flops += part.flops;
        kernel.bytes += part.bytes;
        kernel.single = task.single;
      }
      if (is_declared) kernel.declared_busy += busy;
      if (least > 0) kernel.rated_busy += busy;
      kernel.least_busy += least * activity.lanes[device];
    }
  }
  std::ranges::stable_sort(kernels, std::greater{}, &KernelTime::busy);
  return kernels;
}

// Kernels count work in unlike units, so each task weighs its time, and its parts divide that.
// Those that declare a cost share their time by it, or a slow device would seem to do the most.
std::vector<double> work_shares(const Activity& activity) {
  const Trace& trace = activity.trace;
  std::vector<double> shares(trace.devices.size());
  std::vector<double> costs(trace.tasks.size());
  for (const Part& part : trace.parts) costs[part.task] += part.flops + part.bytes;
  const double all_costs = std::accumulate(costs.begin(), costs.end(), 0.0);
  double their_time = 0;
  for (TaskIndex task = 0; task < trace.tasks.size(); ++task) {
    if (costs[task] > 0) their_time += static_cast<double>(activity.work[task]);
  }
  for (TaskIndex task = 0; task < trace.tasks.size(); ++task) {
    const double weight = costs[task] > 0 ? costs[task] / all_costs * their_time
                                          : static_cast<double>(activity.work[task]);
    const auto divide = [&](auto places, const auto& device_and_amount) {
      double total = 0;
      for (const std::uint32_t place : places) total += device_and_amount(place).second;
      if (total == 0) return false;
      for (const std::uint32_t place : places) {
        const auto [device, amount] = device_and_amount(place);
        shares[device] += weight * amount / total;
      }
      return true;
    };
    const auto by_work = [&](std::uint32_t part) {
      return std::pair(trace.parts[part].device, trace.parts[part].work);
    };
    const auto by_time = [&](std::uint32_t place) {
      const Slice& slice = trace.slices[place];
      return std::pair(activity.device_of(slice), static_cast<double>(slice.time.length()));
    };
    if (!divide(activity.parts[task], by_work)) divide(activity.slices[task], by_time);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (total == 0) {
    shares[trace.cpu] = 1;
    return shares;
  }
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace hetra::trace
