#include "cuda/discover.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/call_thread.hpp"
#include "cuda/cuda_device.hpp"
#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"

namespace hetra::detail {
namespace cuda {
namespace {

SharedLibrary open_driver() {
  try {
    return SharedLibrary(driver_library);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("no NVIDIA driver is installed ({})", error.what()));
  }
}

// Asked before the function table is filled, since an old driver lacks some of its entries.
int usable_driver_version() {
  int version = 0;
  const auto get = open_driver().function<decltype(&cuDriverGetVersion)>("cuDriverGetVersion");
  if (get(&version) != CUDA_SUCCESS) {
    throw DeviceError(fmt::format("no NVIDIA driver is installed ({} is a stub)", driver_library));
  }
  // Minor versions are compatible with each other.
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw DeviceError(fmt::format(
        "the NVIDIA driver is too old: it supports CUDA {}.{}, and this build needs CUDA {}",
        version / 1000, version % 1000 / 10, CUDA_VERSION / 1000));
  }
  return version;
}

std::vector<CUdevice> visible_devices() {
  const CUresult result = driver().cuInit(0);
  if (result == CUDA_ERROR_NO_DEVICE) return {};
  check(result, "starting the NVIDIA driver");
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "cuDeviceGetCount");
  std::vector<CUdevice> devices(count);
  for (int i = 0; i < count; ++i) check(driver().cuDeviceGet(&devices[i], i), "cuDeviceGet");
  return devices;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "cuDeviceGetAttribute");
  return value;
}

Gpu inspect(CUdevice device, const std::vector<CUdevice>& all, int driver_version) {
  Gpu gpu{.device = device, .driver_version = driver_version};
  gpu.architecture = 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu.largest_pitch = static_cast<std::size_t>(attribute(device, CU_DEVICE_ATTRIBUTE_MAX_PITCH));
  gpu.has_pools = attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
  for (const CUdevice peer : all) {
    int reached = 0;
    if (peer != device && driver().cuDeviceCanAccessPeer(&reached, device, peer) == CUDA_SUCCESS &&
        reached != 0) {
      gpu.peers.push_back(peer);
    }
  }
  gpu.host_cores = allowed_cores();
  CUuuid uuid{};
  check(driver().cuDeviceGetUuid_v2(&uuid, device), "cuDeviceGetUuid");
  gpu.uuid.assign(uuid.bytes, sizeof uuid.bytes);
  check(driver().cuDeviceTotalMem(&gpu.memory, device), "cuDeviceTotalMem");
  return gpu;
}

DeviceInfo describe(const Gpu& gpu, int index) {
  const CUdevice device = gpu.device;
  DeviceInfo info{.kind = DeviceKind::cuda, .index = index};
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "cuDeviceGetName");
  info.name = name.data();

  info.memory = gpu.memory - gpu.headroom();
  info.largest_allocation = info.memory;

  constexpr int flops_per_cycle = 128;
  info.compute_units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  const double gigahertz = attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1e6;
  info.nominal_gflops = std::max(gigahertz, 1.0) * flops_per_cycle * info.compute_units;
  info.launch_seconds = 10e-6;
  info.compile_seconds = 0.2;
  info.items_to_fill = Index{info.compute_units} *
                       attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  return info;
}

Discovery discover(const DiscoveryOptions& options) {
  const int driver_version = usable_driver_version();
  const auto devices = visible_devices();
  if (devices.empty()) return {.absence = "the NVIDIA driver finds no GPU that is visible"};
  Discovery found;
  for (int index = 0; const CUdevice device : devices) {
    const Gpu gpu = inspect(device, devices, driver_version);
    found.devices.push_back(make_device(gpu, describe(gpu, index++), options.cache));
  }
  return found;
}

}  // namespace
}  // namespace cuda

Discovery discover_cuda(const DiscoveryOptions& options) {
  try {
    return cuda::discover(options);
  } catch (const std::exception& error) {
    return {.absence = error.what()};
  }
}

}  // namespace hetra::detail
