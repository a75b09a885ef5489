#pragma once

#include <filesystem>
#include <memory>

#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

std::unique_ptr<Device> make_device(Gpu gpu, DeviceInfo info, const CacheLocation& cache);

}  // namespace hetra::detail::cuda
