#include "opencl/program_builder.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace hetra::detail::opencl {
namespace {

std::string identity_of(cl_device_id device) {
  const auto text = [&](cl_device_info what) { return device_property<std::string>(device, what); };
  return fmt::format("{}; {}; {}; {}", text(CL_DEVICE_VENDOR), text(CL_DEVICE_NAME),
                     text(CL_DEVICE_VERSION), text(CL_DRIVER_VERSION));
}

std::string options_for(cl_device_id device) {
  // Some compilers count their warnings on the standard error stream.
  std::string options = "-w -cl-kernel-arg-info";
  const auto floats = device_property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  return options;
}

Takes parameter_of(cl_kernel kernel, cl_uint index) {
  cl_kernel_arg_address_qualifier space = 0;
  if (api().clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                               nullptr) != CL_SUCCESS) {
    return Takes::unknown;
  }
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return Takes::local_memory;
  const std::string name = query_text(api().clGetKernelArgInfo, kernel, index,
                                      cl_kernel_arg_info{CL_KERNEL_ARG_TYPE_NAME});
  // Of a vector's elements too. Bytes and the program's own types may stand for anything.
  const std::string element = name.substr(0, name.find_first_of("0123456789*"));
  const bool is_integer =
      std::ranges::count(std::array{"short", "ushort", "int", "uint", "long", "ulong"}, element) >
      0;
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    // A scalar of another size is refused anyway, and a number may be a packed vector.
    if (element != name) return Takes::value;
    return is_integer                                  ? Takes::integer
           : element == "float" || element == "double" ? Takes::real
                                                       : Takes::value;
  }
  if (is_integer) return Takes::integers;
  return element == "float" ? Takes::floats : element == "double" ? Takes::doubles : Takes::buffer;
}

std::string signature_of(cl_kernel kernel) {
  std::string signature;
  const auto count = query<cl_uint>(api().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  for (cl_uint i = 0; i < count; ++i) signature += static_cast<char>(parameter_of(kernel, i));
  return signature;
}

// Empty if the driver gives none.
std::string binary_of(cl_program program) {
  std::size_t size = 0;
  api().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* targets[]{binary.data()};
  if (size == 0 || api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof targets,
                                          static_cast<void*>(targets), nullptr) != CL_SUCCESS) {
    return {};
  }
  return binary;
}

// A program made from a binary need not know its parameters, so they come first.
// Empty if the driver gives no binary.
std::string stored_form(const BuiltKernel& kernel) {
  const std::string binary =
      binary_of(query<cl_program>(api().clGetKernelInfo, kernel.handle.get(), CL_KERNEL_PROGRAM));
  return binary.empty() ? binary : kernel.signature + '\n' + binary;
}

BuiltKernel from_source(cl_context context, cl_device_id device, std::string_view name,
                        std::string_view text, const std::string& entry,
                        const std::string& options) {
  const char* characters = text.data();
  const std::size_t length = text.size();
  const auto program = create("clCreateProgramWithSource", api().clCreateProgramWithSource, context,
                              1U, &characters, &length);
  cl_int status =
      api().clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {
    throw DeviceError(fmt::format(
        "kernel '{}' does not compile for OpenCL ({}):\n{}", name, status_name(status),
        query_text(api().clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG)));
  }
  BuiltKernel kernel{Owned<cl_kernel>(api().clCreateKernel(program.get(), entry.c_str(), &status))};
  if (status == CL_INVALID_KERNEL_NAME) {
    throw DeviceError(fmt::format("the OpenCL source of '{}' has no kernel '{}'", name, entry));
  }
  check(status, "clCreateKernel");
  kernel.signature = signature_of(kernel.handle.get());
  return kernel;
}

}  // namespace

ProgramBuilder::ProgramBuilder(cl_context context, cl_device_id device, KernelCache cache)
    : context_(context),
      device_(device),
      cache_(std::move(cache)),
      identity_(identity_of(device)),
      options_(options_for(device)) {}

BuiltKernel ProgramBuilder::build(std::string_view name, std::string_view text,
                                  const std::string& entry, std::string_view more_options,
                                  const std::stop_token& stop) const {
  const std::string options = fmt::format("{} {}", options_, more_options);
  // The key cannot see a change in an included file.
  const bool cacheable = cache_.enabled() && text.find("include") == std::string_view::npos;
  const std::string key = KernelCache::key({"opencl", identity_, options, entry, text});
  if (const auto stored = cacheable ? cache_.load(key) : std::nullopt) {
    if (auto kernel = from_stored(*stored, entry, options); kernel.handle) return kernel;
  }

  if (const auto stored =
          compiler_.compile({"opencl", identity_, std::string(text), entry, options}, stop)) {
    if (auto kernel = from_stored(*stored, entry, options); kernel.handle) {
      if (cacheable) cache_.store(key, *stored);
      return kernel;
    }
  }
  BuiltKernel kernel = from_source(context_, device_, name, text, entry, options);
  if (const auto stored = cacheable ? stored_form(kernel) : ""; !stored.empty())
    cache_.store(key, stored);
  return kernel;
}

// The handle is null if the driver rejects the binary.
BuiltKernel ProgramBuilder::from_stored(std::string_view stored, const std::string& entry,
                                        const std::string& options) const {
  const std::size_t split = stored.find('\n');
  if (split == std::string_view::npos) return {};
  const auto* binary = reinterpret_cast<const unsigned char*>(stored.data()) + split + 1;
  const std::size_t size = stored.size() - split - 1;
  const Owned<cl_program> program(
      api().clCreateProgramWithBinary(context_, 1, &device_, &size, &binary, nullptr, nullptr));
  if (!program || api().clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr,
                                       nullptr) != CL_SUCCESS) {
    return {};
  }
  return {Owned<cl_kernel>(api().clCreateKernel(program.get(), entry.c_str(), nullptr)),
          std::string(stored.substr(0, split))};
}

std::string compile_requested(const CompilerRequest& request) {
  // A process serves one device. Its context is kept, since a driver may load its compiler for
  // each.
  static const std::vector<cl_device_id> devices = all_devices();
  static const auto device = std::ranges::find(devices, request.at(1), identity_of);
  if (device == devices.end()) return {};
  static const Owned<cl_context> context = make_context(*device);
  return stored_form(
      from_source(context.get(), *device, "", request.at(2), request.at(3), request.at(4)));
}

}  // namespace hetra::detail::opencl
