#include "cuda/nvrtc.hpp"

#include <hetra/error.hpp>

#include <cuda.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "common/shared_library.hpp"
#include "cuda/linker.hpp"

namespace hetra::detail::cuda {
namespace {

constexpr int major_version = CUDA_VERSION / 1000;
constexpr int minor_version = CUDA_VERSION % 1000 / 10;

SharedLibrary open_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", major_version);
  try {
    return SharedLibrary(name);
  } catch (const DeviceError& on_path) {
    try {
      // NVRTC opens its built-ins by their bare name, which finds them only if they are loaded.
      const SharedLibrary builtins(fmt::format(
          "{}/libnvrtc-builtins.so.{}.{}", HETRA_CUDA_LIBRARY_DIR, major_version, minor_version));
      return SharedLibrary(fmt::format("{}/{}", HETRA_CUDA_LIBRARY_DIR, name));
    } catch (const DeviceError&) {
      throw DeviceError(fmt::format(
          "portable kernels need the CUDA Toolkit's NVRTC; add its folder to LD_LIBRARY_PATH ({})",
          on_path.what()));
    }
  }
}

struct Nvrtc {
  SharedLibrary library = open_nvrtc();

  HETRA_DRIVER_FUNCTION(nvrtcCompileProgram);
  HETRA_DRIVER_FUNCTION(nvrtcCreateProgram);
  HETRA_DRIVER_FUNCTION(nvrtcDestroyProgram);
  HETRA_DRIVER_FUNCTION(nvrtcGetCUBIN);
  HETRA_DRIVER_FUNCTION(nvrtcGetCUBINSize);
  HETRA_DRIVER_FUNCTION(nvrtcGetErrorString);
  HETRA_DRIVER_FUNCTION(nvrtcGetNumSupportedArchs);
  HETRA_DRIVER_FUNCTION(nvrtcGetPTX);
  HETRA_DRIVER_FUNCTION(nvrtcGetPTXSize);
  HETRA_DRIVER_FUNCTION(nvrtcGetProgramLog);
  HETRA_DRIVER_FUNCTION(nvrtcGetProgramLogSize);
  HETRA_DRIVER_FUNCTION(nvrtcGetSupportedArchs);
};

const Nvrtc& nvrtc() {
  static const Nvrtc* const table = new Nvrtc;
  return *table;
}

void check_nvrtc(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  throw DeviceError(fmt::format("NVRTC failed: {}", nvrtc().nvrtcGetErrorString(result)));
}

struct Destroy {
  void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
};

// The newest architecture that NVRTC knows and the card can run.
int nearest_supported(int architecture) {
  int count = 0;
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> ascending(count);
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(ascending.data()));
  const auto newer = std::ranges::upper_bound(ascending, architecture);
  if (newer == ascending.begin()) {
    throw DeviceError(
        fmt::format("CUDA {} no longer compiles for a GPU of compute capability {}.{}",
                    major_version, architecture / 10, architecture % 10));
  }
  return *(newer - 1);
}

// The size of a text counts its terminator.
template <class GetSize, class Get>
std::string output_of(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  check_nvrtc(get_size(program, &size));
  std::string bytes(size, '\0');
  check_nvrtc(get(program, bytes.data()));
  return bytes;
}

}  // namespace

std::string compile_image(std::string_view name, const std::string& text, int architecture,
                          bool launches_children) {
  const Nvrtc& api = nvrtc();
  const int target = nearest_supported(architecture);
  const bool native = target == architecture;
  const auto target_option =
      fmt::format("--gpu-architecture={}_{}", native ? "sm" : "compute", target);
  std::vector options{target_option.c_str(), language_option};
  if (launches_children) options.push_back("--relocatable-device-code=true");

  nvrtcProgram program = nullptr;
  check_nvrtc(api.nvrtcCreateProgram(&program, text.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> owner(program);
  const nvrtcResult result =
      api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    const auto log = output_of(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
    throw DeviceError(fmt::format("kernel '{}' does not compile for CUDA ({}):\n{}", name,
                                  api.nvrtcGetErrorString(result), log.c_str()));
  }
  if (launches_children) {
    if (!native) {
      throw DeviceError(
          fmt::format("device-side launches need a CUDA Toolkit that knows sm_{}", architecture));
    }
    return linked_with_device_runtime(
        name, output_of(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN), architecture);
  }
  return native ? output_of(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                : output_of(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
}

CompilerRequest request_for(const std::string& text, int architecture, bool launches_children) {
  return {"cuda", text, std::to_string(architecture), launches_children ? "children" : ""};
}

std::string compile_requested(const CompilerRequest& request) {
  return compile_image("", request.at(1), std::stoi(request.at(2)), !request.at(3).empty());
}

}  // namespace hetra::detail::cuda
