#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "common/meters.hpp"
#include "common/xdg.hpp"
#include "cpu/core_plan.hpp"
#include "cpu/cpu_device.hpp"
#include "device_list.hpp"
#include "registry.hpp"
#include "simulated/simulated_devices.hpp"
#ifdef HETRA_WITH_CUDA
#include "cuda/discover.hpp"
#endif
#ifdef HETRA_WITH_OPENCL
#include "opencl/discover.hpp"
#endif

namespace hetra::detail {
namespace {

struct BackEnd {
  DeviceKind kind;
  Discovery (*discover)(const DiscoveryOptions&);  // null if it is not built in
};

// CUDA comes first, so that `auto` can leave out the same cards under OpenCL.
constexpr BackEnd back_ends[]{
#ifdef HETRA_WITH_CUDA
    {DeviceKind::cuda, discover_cuda},
#else
    {DeviceKind::cuda, nullptr},
#endif
#ifdef HETRA_WITH_OPENCL
    {DeviceKind::opencl, discover_opencl},
#else
    {DeviceKind::opencl, nullptr},
#endif
};

using Devices = std::vector<std::unique_ptr<Device>>;

bool is_named(const std::vector<DeviceName>& names, DeviceKind kind) {
  return std::ranges::count(names, kind, &DeviceName::kind) > 0;
}

Discovery discover(const BackEnd& back_end, const Config& config,
                   const std::vector<DeviceName>& names, const Topology& topology) {
  if (back_end.discover == nullptr) return {{}, "this build of Hetra does not have it"};
  if (!names.empty() && !is_named(names, back_end.kind)) return {{}, "--devices does not name it"};
  if (back_end.kind != DeviceKind::opencl || names.empty()) {
    return back_end.discover({{cache_dir_of(config), config.cache_size}});
  }
  // A driver that computes on the host starts its threads now, and they inherit the affinity.
  const CorePlan plan(topology, config.cpus, true, -1);
  bind_thread(plan.rest);
  Discovery found = back_end.discover(
      {{cache_dir_of(config), config.cache_size}, true, plan.host_device_threads});
  bind_thread(plan.threads_for(0));  // moves the program off the device's cores
  bind_thread(plan.all);
  return found;
}

void select_named(const DeviceName& name, Devices& found, Machine& machine) {
  const std::size_t before = machine.selected.size();
  std::vector<std::string> others;
  if (name.kind == DeviceKind::cpu) {
    others.emplace_back("cpu");
    if (name.matches({})) machine.selected.emplace_back();
  }
  for (auto& device : found) {
    if (!device || device->info().kind != name.kind) continue;
    others.push_back(device->info().id());
    if (name.matches(device->info())) machine.selected.push_back(std::move(device));
  }
  if (machine.selected.size() > before) return;

  const auto absent = std::ranges::find(machine.absent, name.kind, &AbsentDevice::kind);
  std::string reason = absent != machine.absent.end() ? absent->reason : "no such index";
  if (!others.empty()) reason += fmt::format("; there is {}", fmt::join(others, ", "));
  throw UsageError(fmt::format("the device {}{} is absent: {}", name_of(name.kind),
                               name.index ? fmt::format(":{}", *name.index) : "", reason));
}

void select_devices(const std::vector<DeviceName>& names, Devices found, Machine& machine) {
  if (names.empty()) {
    machine.selected.emplace_back();
    std::ranges::move(found, std::back_inserter(machine.selected));
  }
  for (const DeviceName& name : names) select_named(name, found, machine);
}

std::unique_ptr<EnergyMeter> open_real_meter(const Device& device, const std::string& powercap) {
  const DeviceInfo& info = device.info();
  if (info.kind == DeviceKind::cpu) return open_powercap(powercap, info.compute_units);
  if (info.kind != DeviceKind::cuda && info.name.find("NVIDIA") == std::string::npos)
    throw DeviceError("among GPUs, only NVIDIA's have a meter");
  return open_nvml(device.card());
}

Machine simulated_machine(const Config& config, const std::vector<DeviceName>& names) {
  Platform platform = load_platform(config.simulate);
  if (config.cpus > 0) platform.cores = std::min(platform.cores, config.cpus);
  auto executor = std::make_unique<VirtualExecutor>(platform, config.seed,
                                                    JobHooks{demand_of, depth_of, note_core});
  Devices gpus = make_simulated_gpus(platform, *executor, config.seed, !config.dry_run);

  Machine machine{platform.cores, [](int /*core*/) {},
                  [platform, &own = *executor](Workers& /*workers*/) {
                    return make_simulated_cpu(platform, own);
                  }};
  machine.simulation = std::move(executor);
  machine.open_meter = [](Device& device) {
    if (auto meter = device.meter()) return meter;
    throw DeviceError("the platform's file gives no watts for it");
  };
  for (const BackEnd& back_end : back_ends) {
    const auto is_of_kind = [&](const auto& gpu) { return gpu->info().kind == back_end.kind; };
    if (std::ranges::any_of(gpus, is_of_kind)) continue;
    machine.absent.push_back(
        {back_end.kind, back_end.discover != nullptr, "the simulated platform has none"});
  }
  select_devices(names, std::move(gpus), machine);
  return machine;
}

}  // namespace

std::filesystem::path cache_dir_of(const Config& config) {
  if (!config.cache_dir.empty()) return config.cache_dir;
  const std::filesystem::path shared = xdg_cache_home();
  return shared.empty() ? shared : shared / "hetra";
}

Machine discover_machine(const Config& config, const NodeShare& share) {
  const std::vector<DeviceName> names = parse_device_list(config.devices);
  if (!config.simulate.empty()) return simulated_machine(config, names);
  const Topology topology =
      part_of(read_topology(), share.cores.index, share.cores.count, share.ranks);

  Machine machine{.cache_dir = cache_dir_of(config)};
  Devices found;
  for (const BackEnd& back_end : back_ends) {
    Discovery discovery = discover(back_end, config, names, topology);
    const auto is_known = [&](const std::unique_ptr<Device>& device) {
      return std::ranges::any_of(
          found, [&](const auto& other) { return other->info().name == device->info().name; });
    };
    if (names.empty() && std::erase_if(discovery.devices, is_known) > 0) {
      discovery.absence = "its GPUs are already in use through CUDA";
    }
    if (discovery.devices.empty()) {
      machine.absent.push_back({back_end.kind, back_end.discover != nullptr, discovery.absence});
    }
    std::ranges::move(discovery.devices, std::back_inserter(found));
  }
  select_devices(names, std::move(found), machine);

  const bool shares_host = std::ranges::any_of(
      machine.selected, [](const auto& device) { return device && device->info().runs_on_host; });
  // With one core, a seed gives the same order every time.
  const int cpus = config.shuffle != 0 ? 1 : config.cpus;
  const CorePlan plan(topology, cpus, shares_host, sched_getcpu());
  machine.cores = plan.cores;
  // A trace has a lane for each of the CPU's own cores, and no others.
  if (splits_freely(config) && config.trace.empty() && cpus == 0)
    machine.spare_cores = plan.spare_cores;
  machine.bind = [plan](int core) { bind_thread(plan.threads_for(core)); };
  machine.make_cpu = [topology](Workers& workers) { return make_cpu_device(topology, workers); };
  machine.open_meter = [folder = config.powercap](Device& device) {
    return open_real_meter(device, folder);
  };
  machine.ranks_on_node = share.ranks;
  return machine;
}

}  // namespace hetra::detail
