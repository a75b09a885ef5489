#include "opencl/discover.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "opencl/api.hpp"
#include "opencl/opencl_device.hpp"
#include "opencl/pocl.hpp"

namespace hetra::detail {
namespace opencl {
namespace {

struct Candidate {
  cl_device_id id;
  DeviceInfo info;
};

// Throws DeviceError for a device that Hetra cannot use.
DeviceInfo describe(cl_device_id id) {
  DeviceInfo info;
  info.kind = DeviceKind::opencl;
  info.name = device_property<std::string>(id, CL_DEVICE_NAME);

  const auto version = device_property<std::string>(id, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    throw DeviceError(fmt::format("{} is older than OpenCL 1.2", info.name));
  }
  if (device_property<cl_bool>(id, CL_DEVICE_AVAILABLE) == CL_FALSE) {
    throw DeviceError(fmt::format("{} is not available", info.name));
  }
  if (device_property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    throw DeviceError(fmt::format("{} has no compiler", info.name));
  }

  info.runs_on_host =
      (device_property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  info.has_double = device_property<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  info.compute_units =
      std::max(1, static_cast<int>(device_property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)));
  info.memory = device_property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.largest_allocation = std::min<std::size_t>(
      info.memory, device_property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE));

  // OpenCL does not tell how wide a unit is. These are typical of a core and of a GPU's unit.
  const int flops_per_cycle = info.runs_on_host ? 8 : 128;
  const auto megahertz = device_property<cl_uint>(id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info.nominal_gflops = std::max(megahertz / 1e3, 1.0) * flops_per_cycle * info.compute_units;
  info.launch_seconds = info.runs_on_host ? 40e-6 : 20e-6;
  info.compile_seconds = info.runs_on_host ? 1 : 0.2;
  info.items_to_fill = Index{info.compute_units} * (info.runs_on_host ? 256 : 2048);
  return info;
}

Discovery discover(const DiscoveryOptions& options) {
  // Several loaders and drivers initialise themselves without a lock.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);

  prepare_pocl(options.host_threads);
  try {
    api();
  } catch (const DeviceError& error) {
    return {.absence = fmt::format("no OpenCL loader is installed ({})", error.what())};
  }
  if (platforms().empty())
    return {.absence = "no OpenCL platform (a vendor's driver) is installed"};

  std::string absence = "no OpenCL platform has a device";
  std::vector<Candidate> candidates;
  std::vector<Candidate> hosts;
  for (cl_device_id id : all_devices()) {
    try {
      const DeviceInfo info = describe(id);
      (info.runs_on_host ? hosts : candidates).push_back({id, info});
    } catch (const DeviceError& error) {
      absence = error.what();
    }
  }
  if (options.include_host) {
    candidates.insert(candidates.end(), hosts.begin(), hosts.end());
  } else if (!hosts.empty()) {
    absence = "the only OpenCL device is the host's CPU, which is used only when asked for";
  }

  Discovery found;
  for (auto& [id, info] : candidates) {
    info.index = static_cast<int>(found.devices.size());
    found.devices.push_back(make_device(id, std::move(info), options.cache));
  }
  if (found.devices.empty()) found.absence = std::move(absence);
  return found;
}

}  // namespace
}  // namespace opencl

Discovery discover_opencl(const DiscoveryOptions& options) {
  try {
    return opencl::discover(options);
  } catch (const std::exception& error) {
    return {.absence = error.what()};
  }
}

}  // namespace hetra::detail
