#include "backends.hpp"

#include <hetra/runtime.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

namespace hetra::dense::detail {
namespace {

// It stays loaded, since its libraries leave exit handlers behind them.
template <class Queue>
std::unique_ptr<Module<Queue>> module_for(DeviceKind kind, const Runtime& runtime) {
  const auto needs_it = [&](const DeviceInfo& one) { return one.kind == kind && !one.simulated; };
  if (std::ranges::none_of(runtime.devices(), needs_it)) return nullptr;
  const std::string file = fmt::format("libhetra_dense_{}.so", name_of(kind));
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (void* make = library == nullptr ? nullptr : dlsym(library, "hetra_dense_module")) {
    return std::unique_ptr<Module<Queue>>(reinterpret_cast<Module<Queue>* (*)()>(make)());
  }
  if (const auto& warn = runtime.config().on_warning) {
    warn(fmt::format("the dense routines do not use {}, since they lack {}: {}", name_of(kind),
                     kind == DeviceKind::cuda ? "cuBLAS and cuSOLVER" : "CLBlast", dlerror()));
  }
  return nullptr;
}

}  // namespace

Backends::Backends(Runtime& runtime)
    : runtime_(runtime),
      cuda_(module_for<CudaStream>(DeviceKind::cuda, runtime)),
      opencl_(module_for<OpenClQueue>(DeviceKind::opencl, runtime)),
      has_cpu_(std::ranges::count(runtime.devices(), DeviceKind::cpu, &DeviceInfo::kind) > 0) {}

bool Backends::has_code(const DeviceInfo& device, Reach reach, bool is_single_precision) const {
  if (device.kind == DeviceKind::cpu) return true;
  if (reach == Reach::host || (!is_single_precision && !device.has_double)) return false;
  if (device.kind == DeviceKind::cuda) return device.simulated || cuda_;
  return reach == Reach::blas && (device.simulated || opencl_);
}

std::vector<DeviceInfo> Backends::devices(Reach reach, bool is_single_precision) const {
  std::vector<DeviceInfo> devices = runtime_.devices();
  std::erase_if(devices, [&](const DeviceInfo& device) {
    return !has_code(device, reach, is_single_precision);
  });
  return devices;
}

std::vector<Roofline> Backends::rooflines(bool is_single_precision, bool measures) {
  const std::scoped_lock lock(mutex_);
  if (rooflines_.empty() || (measures && !is_measured_)) {
    rooflines_ =
        hetra::rooflines(runtime_, measures ? RooflineSource::cache : RooflineSource::estimate);
    is_measured_ = measures;
  }
  std::vector<Roofline> usable = rooflines_;
  std::erase_if(usable, [&](const Roofline& roofline) {
    return !has_code(roofline.device, Reach::blas, is_single_precision);
  });
  return usable;
}

}  // namespace hetra::dense::detail
