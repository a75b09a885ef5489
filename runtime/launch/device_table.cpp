#include "launch/device_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device_list.hpp"
#include "ir.hpp"

namespace hetra::detail {
namespace {

// Empty if the device has code for it.
std::string_view obstacle(const Submission& submission, const DeviceInfo& device) {
  const Call& call = submission.call;
  if (device.kind == DeviceKind::cpu) return call.cpu || submission.checked ? "" : "no CPU variant";
  const bool is_cuda = device.kind == DeviceKind::cuda;
  if (is_cuda ? bool{call.cuda} : bool{call.opencl}) return "";
  if (!is_cuda && !call.opencl_source.text.empty()) {
    const Extent3& first = call.range.lo;
    return std::min({first[0], first[1], first[2]}) < 0 ? "no negative indices in OpenCL C" : "";
  }
  if (call.portable == nullptr) return is_cuda ? "no CUDA variant" : "no OpenCL variant";
  return device.has_double || !ir::uses_double(*call.portable) ? "" : "no double precision";
}

// The rest is for code, for libraries, and for the program's own allocations.
std::size_t default_budget(std::size_t memory, std::size_t sharers) {
  return memory / 10 * 9 / sharers;
}

}  // namespace

DeviceTable::DeviceTable(Machine& machine, Executor& executor, std::size_t asked_budget)
    : executor_(executor),
      origin_(executor.now()),
      asked_budget_(asked_budget),
      selected_(machine.selected.size()) {
  std::ranges::move(machine.selected, std::back_inserter(devices_));
  cpu_ = static_cast<DeviceId>(std::ranges::find(devices_, std::unique_ptr<Device>{}) -
                               devices_.begin());
  if (index_of(cpu_) == size()) devices_.emplace_back();
  if (size() > DeviceSet::capacity)
    throw UsageError(fmt::format("a runtime uses at most {} devices", DeviceSet::capacity));
  tallies_ = PerDevice<Tally>(size());
  for (std::size_t turn = 1; turn <= size(); ++turn)
    with_cpu_last_.push_back(static_cast<DeviceId>((index_of(cpu_) + turn) % size()));
  executor.set_cores(machine.cores);
  devices_[cpu_] = machine.make_cpu(executor);
  executor.set_cores(machine.cores + machine.spare_cores);
  for (const DeviceId id : all()) {
    const Device* device = devices_[id].get();
    DeviceInfo& info = infos_.emplace_back(device->info());
    Tally& tally = tallies_[id];
    if (machine.sharers.contains(device)) tally.sharers = machine.sharers.at(device);
    info.budget = info.kind == DeviceKind::cpu ? info.memory
                  : asked_budget == 0          ? default_budget(info.memory, tally.sharers)
                                               : std::min(asked_budget, info.memory);
  }
}

std::size_t DeviceTable::budget(DeviceId device) {
  Tally& tally = tallies_[device];
  DeviceInfo& info = infos_[device];
  std::call_once(tally.budget_is_settled, [&] {
    if (device == cpu_ || asked_budget_ != 0) return;
    try {
      const std::size_t left = default_budget((*this)[device].free_memory(), tally.sharers);
      if (left < info.budget) info.budget = left;
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
      // The first work that is given to the device reports why it cannot be opened.
    }
  });
  return info.budget;
}

DeviceSet DeviceTable::eligible(const Submission& submission, const Label& label,
                                bool prefer_cpu) const {
  std::vector<DeviceName> constraint;
  try {
    if (!submission.devices.empty()) constraint = parse_device_list(submission.devices);
  } catch (const UsageError& error) {
    misuse(label, error.what());
  }
  const auto why_not = [&](const DeviceInfo& device) {
    const auto names_it = [&](const DeviceName& name) { return name.matches(device); };
    const bool allowed = constraint.empty() || std::ranges::any_of(constraint, names_it);
    return allowed ? obstacle(submission, device) : "not named by on()";
  };

  const bool cpu_can = why_not(infos_[cpu_]).empty();
  DeviceSet devices;
  for (const DeviceId device : DeviceSet::first(prefer_cpu && cpu_can ? 0 : selected_)) {
    if (why_not(infos_[device]).empty()) devices.add(device);
  }
  if (!devices.empty()) return devices;
  if (cpu_can) return DeviceSet(cpu_);

  std::vector<std::string> reasons;
  reasons.reserve(infos_.size());
  for (const DeviceInfo& device : infos_) {
    reasons.push_back(fmt::format("{}: {}", device.id(), why_not(device)));
  }
  misuse(label, fmt::format("no device in use can run it ({})", fmt::join(reasons, "; ")));
}

void DeviceTable::yield_host_cores() {
  const int own = (*this)[cpu_].info().compute_units;
  if (executor_.cores() > own) executor_.set_cores(own);
}

void DeviceTable::count_chunk(DeviceId device, double work) {
  Tally& tally = tallies_[device];
  tally.work.fetch_add(work, std::memory_order_relaxed);
  tally.chunks.fetch_add(1, std::memory_order_relaxed);
  tally.last_end.store(seconds(), std::memory_order_relaxed);
}

DeviceUsage DeviceTable::usage(DeviceId device) const {
  const Tally& tally = tallies_[device];
  return {{}, tally.work, tally.chunks, tally.last_end};
}

}  // namespace hetra::detail
