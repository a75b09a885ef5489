// The OpenCL 1.2 calls that Hetra makes, and owners for what they create.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/shared_library.hpp"

namespace hetra::detail::opencl {

struct Api {
  SharedLibrary library{"libOpenCL.so.1", SharedLibrary::Lookup::process_first};

  HETRA_DRIVER_FUNCTION(clBuildProgram);
  HETRA_DRIVER_FUNCTION(clCreateBuffer);
  HETRA_DRIVER_FUNCTION(clCreateCommandQueue);
  HETRA_DRIVER_FUNCTION(clCreateContext);
  HETRA_DRIVER_FUNCTION(clCreateKernel);
  HETRA_DRIVER_FUNCTION(clCreateProgramWithBinary);
  HETRA_DRIVER_FUNCTION(clCreateProgramWithSource);
  HETRA_DRIVER_FUNCTION(clEnqueueBarrierWithWaitList);
  HETRA_DRIVER_FUNCTION(clEnqueueCopyBuffer);
  HETRA_DRIVER_FUNCTION(clEnqueueCopyBufferRect);
  HETRA_DRIVER_FUNCTION(clEnqueueMarkerWithWaitList);
  HETRA_DRIVER_FUNCTION(clEnqueueNDRangeKernel);
  HETRA_DRIVER_FUNCTION(clEnqueueReadBuffer);
  HETRA_DRIVER_FUNCTION(clEnqueueReadBufferRect);
  HETRA_DRIVER_FUNCTION(clEnqueueWriteBuffer);
  HETRA_DRIVER_FUNCTION(clEnqueueWriteBufferRect);
  HETRA_DRIVER_FUNCTION(clFinish);
  HETRA_DRIVER_FUNCTION(clFlush);
  HETRA_DRIVER_FUNCTION(clGetDeviceIDs);
  HETRA_DRIVER_FUNCTION(clGetDeviceInfo);
  HETRA_DRIVER_FUNCTION(clGetEventInfo);
  HETRA_DRIVER_FUNCTION(clGetEventProfilingInfo);
  HETRA_DRIVER_FUNCTION(clGetKernelArgInfo);
  HETRA_DRIVER_FUNCTION(clGetKernelInfo);
  HETRA_DRIVER_FUNCTION(clGetKernelWorkGroupInfo);
  HETRA_DRIVER_FUNCTION(clGetPlatformIDs);
  HETRA_DRIVER_FUNCTION(clGetProgramBuildInfo);
  HETRA_DRIVER_FUNCTION(clGetProgramInfo);
  HETRA_DRIVER_FUNCTION(clReleaseCommandQueue);
  HETRA_DRIVER_FUNCTION(clReleaseContext);
  HETRA_DRIVER_FUNCTION(clReleaseEvent);
  HETRA_DRIVER_FUNCTION(clReleaseKernel);
  HETRA_DRIVER_FUNCTION(clReleaseMemObject);
  HETRA_DRIVER_FUNCTION(clReleaseProgram);
  HETRA_DRIVER_FUNCTION(clRetainEvent);
  HETRA_DRIVER_FUNCTION(clSetEventCallback);
  HETRA_DRIVER_FUNCTION(clSetKernelArg);
  HETRA_DRIVER_FUNCTION(clWaitForEvents);
};

// Opens the ICD loader on first use. Throws DeviceError if there is none.
const Api& api();

std::string status_name(cl_int status);

// Throws DeviceError unless `status` is CL_SUCCESS.
void check(cl_int status, std::string_view call);

struct Release {
  void operator()(cl_command_queue queue) const { api().clReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { api().clReleaseContext(context); }
  void operator()(cl_event event) const { api().clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { api().clReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { api().clReleaseMemObject(memory); }
  void operator()(cl_program program) const { api().clReleaseProgram(program); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls a clCreate function, whose last parameter receives the status.
template <class Function, class... Arguments>
auto create(std::string_view call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<decltype(function(arguments..., &status))> handle(function(arguments..., &status));
  check(status, call);
  return handle;
}

// Calls a clGet...Info function for a value of fixed size.
template <class T, class Function, class... Arguments>
T query(Function function, Arguments... arguments) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion)
  check(function(arguments..., sizeof value, &value, nullptr), "an OpenCL query");
  return value;
}

// The same for text, without the blanks that some drivers put around it.
template <class Function, class... Arguments>
std::string query_text(Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "an OpenCL query");
  std::string text(size, '\0');
  if (size > 0) check(function(arguments..., size, text.data(), nullptr), "an OpenCL query");
  constexpr std::string_view blanks(" \n\0", 3);
  text.erase(text.find_last_not_of(blanks) + 1);
  return text.erase(0, text.find_first_not_of(blanks));
}

template <class T>
T device_property(cl_device_id device, cl_device_info property) {
  if constexpr (std::is_same_v<T, std::string>) {
    return query_text(api().clGetDeviceInfo, device, property);
  } else {
    return query<T>(api().clGetDeviceInfo, device, property);
  }
}

std::vector<cl_platform_id> platforms();
std::vector<cl_device_id> all_devices();
Owned<cl_context> make_context(cl_device_id device);

}  // namespace hetra::detail::opencl
