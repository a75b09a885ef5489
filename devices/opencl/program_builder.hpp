#pragma once

#include <string>
#include <string_view>

#include "common/compiler_process.hpp"
#include "common/kernel_cache.hpp"
#include "opencl/api.hpp"

namespace hetra::detail::opencl {

// What a kernel's parameter takes. The letters are stored in the cache.
enum class Takes : char {
  buffer = 'b',
  integers = 'I',
  floats = 'F',
  doubles = 'D',
  value = 'v',
  integer = 'i',
  real = 'f',
  local_memory = 'l',
  unknown = '?'
};

struct BuiltKernel {
  Owned<cl_kernel> handle;  // keeps its program alive
  std::string signature;    // a Takes for each parameter
};

// Turns OpenCL C into a kernel for one device, through the disk cache. Any thread may use it.
class ProgramBuilder {
 public:
  ProgramBuilder(cl_context context, cl_device_id device, KernelCache cache);

  cl_context context() const { return context_; }
  cl_device_id device() const { return device_; }

  // Throws DeviceError with the compiler's log, or when `stop` is requested. `name` is what
  // messages call the kernel.
  BuiltKernel build(std::string_view name, std::string_view text, const std::string& entry,
                    std::string_view more_options, const std::stop_token& stop) const;

 private:
  BuiltKernel from_stored(std::string_view stored, const std::string& entry,
                          const std::string& options) const;

  cl_context context_;
  cl_device_id device_;
  KernelCache cache_;
  std::string identity_;
  std::string options_;
  mutable CompilerProcess compiler_;
};

// How a CompilerProcess answers a ProgramBuilder.
std::string compile_requested(const CompilerRequest& request);

}  // namespace hetra::detail::opencl
