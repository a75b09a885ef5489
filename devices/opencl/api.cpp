#include "opencl/api.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <utility>

namespace hetra::detail::opencl {
namespace {

// Loaders and drivers report an empty list as an error.
template <class Handle, class Function, class... Arguments>
std::vector<Handle> list(Function function, Arguments... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  if (function(arguments..., count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return handles;
}

}  // namespace

const Api& api() {
  // Never destroyed, because a runtime with static lifetime may use it during exit.
  static const Api* const table = new Api;
  return *table;
}

std::string status_name(cl_int status) {
#define HETRA_NAMED(code) {code, #code}
  static constexpr std::pair<cl_int, std::string_view> names[]{
      HETRA_NAMED(CL_DEVICE_NOT_AVAILABLE),
      HETRA_NAMED(CL_COMPILER_NOT_AVAILABLE),
      HETRA_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
      HETRA_NAMED(CL_OUT_OF_RESOURCES),
      HETRA_NAMED(CL_OUT_OF_HOST_MEMORY),
      HETRA_NAMED(CL_BUILD_PROGRAM_FAILURE),
      HETRA_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
      HETRA_NAMED(CL_INVALID_VALUE),
      HETRA_NAMED(CL_INVALID_DEVICE),
      HETRA_NAMED(CL_INVALID_CONTEXT),
      HETRA_NAMED(CL_INVALID_COMMAND_QUEUE),
      HETRA_NAMED(CL_INVALID_MEM_OBJECT),
      HETRA_NAMED(CL_INVALID_BINARY),
      HETRA_NAMED(CL_INVALID_BUILD_OPTIONS),
      HETRA_NAMED(CL_INVALID_KERNEL_NAME),
      HETRA_NAMED(CL_INVALID_ARG_VALUE),
      HETRA_NAMED(CL_INVALID_ARG_SIZE),
      HETRA_NAMED(CL_INVALID_KERNEL_ARGS),
      HETRA_NAMED(CL_INVALID_WORK_GROUP_SIZE),
      HETRA_NAMED(CL_INVALID_WORK_ITEM_SIZE),
      HETRA_NAMED(CL_INVALID_GLOBAL_OFFSET),
      HETRA_NAMED(CL_INVALID_OPERATION),
      HETRA_NAMED(CL_INVALID_BUFFER_SIZE),
      HETRA_NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
  };
#undef HETRA_NAMED
  for (const auto& [code, name] : names) {
    if (code == status) return std::string(name);
  }
  return fmt::format("OpenCL status {}", status);
}

void check(cl_int status, std::string_view call) {
  if (status != CL_SUCCESS)
    throw DeviceError(fmt::format("{} failed: {}", call, status_name(status)));
}

std::vector<cl_platform_id> platforms() { return list<cl_platform_id>(api().clGetPlatformIDs); }

std::vector<cl_device_id> all_devices() {
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : platforms()) {
    const auto own = list<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

Owned<cl_context> make_context(cl_device_id device) {
  const auto platform = device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[]{CL_CONTEXT_PLATFORM,
                                           reinterpret_cast<cl_context_properties>(platform), 0};
  return create("clCreateContext", api().clCreateContext, properties, 1U, &device, nullptr,
                nullptr);
}

}  // namespace hetra::detail::opencl
