#pragma once

#include <filesystem>
#include <memory>

#include "device.hpp"
#include "opencl/api.hpp"

namespace hetra::detail::opencl {

std::unique_ptr<Device> make_device(cl_device_id id, DeviceInfo info, const CacheLocation& cache);

}  // namespace hetra::detail::opencl
