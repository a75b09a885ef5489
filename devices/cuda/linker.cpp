#include "cuda/linker.hpp"

#include <hetra/error.hpp>

#include <cuda.h>
#include <fmt/core.h>
#include <nvJitLink.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "common/shared_library.hpp"

namespace hetra::detail::cuda {
namespace {

// The toolkit that Hetra was built with, unless CUDA_HOME names another.
std::filesystem::path toolkit_file(const std::string& name) {
  const char* home = std::getenv("CUDA_HOME");
  if (home == nullptr) return std::filesystem::path(HETRA_CUDA_LIBRARY_DIR) / name;
  return std::filesystem::path(home) / "lib64" / name;
}

// The header wraps each function around a symbol that ends in a version, and a library has those
// of all earlier minor versions.
#define HETRA_LINKER_FUNCTION(name)                                                    \
  std::add_pointer_t<decltype(::name)> name = /* NOLINT(bugprone-macro-parentheses) */ \
      library.function<decltype(&::name)>(                                             \
          fmt::format("__" #name "_{}_0", CUDA_VERSION / 1000).c_str())

struct JitLink {
  SharedLibrary library{toolkit_file(fmt::format("libnvJitLink.so.{}", CUDA_VERSION / 1000))};

  HETRA_LINKER_FUNCTION(nvJitLinkAddData);
  HETRA_LINKER_FUNCTION(nvJitLinkAddFile);
  HETRA_LINKER_FUNCTION(nvJitLinkComplete);
  HETRA_LINKER_FUNCTION(nvJitLinkCreate);
  HETRA_LINKER_FUNCTION(nvJitLinkDestroy);
  HETRA_LINKER_FUNCTION(nvJitLinkGetErrorLog);
  HETRA_LINKER_FUNCTION(nvJitLinkGetErrorLogSize);
  HETRA_LINKER_FUNCTION(nvJitLinkGetLinkedCubin);
  HETRA_LINKER_FUNCTION(nvJitLinkGetLinkedCubinSize);
};

}  // namespace

std::string linked_with_device_runtime(std::string_view name, const std::string& cubin,
                                       int architecture) {
  static const JitLink& api = *new JitLink;
  nvJitLinkHandle link = nullptr;
  const auto destroy = [](nvJitLinkHandle* handle) {
    if (*handle != nullptr) api.nvJitLinkDestroy(handle);
  };
  const std::unique_ptr<nvJitLinkHandle, decltype(destroy)> owner(&link, destroy);
  const std::string runtime = toolkit_file("libcudadevrt.a");
  const auto require = [&](nvJitLinkResult result) {
    if (result == NVJITLINK_SUCCESS) return;
    std::size_t size = 0;
    if (link != nullptr) api.nvJitLinkGetErrorLogSize(link, &size);
    std::string log(size, '\0');
    if (size > 0) api.nvJitLinkGetErrorLog(link, log.data());
    throw DeviceError(fmt::format("kernel '{}' does not link with {} (error {}):\n{}", name,
                                  runtime, static_cast<int>(result), log.c_str()));
  };

  const std::string target = fmt::format("-arch=sm_{}", architecture);
  const char* option = target.c_str();
  require(api.nvJitLinkCreate(&link, 1, &option));
  require(api.nvJitLinkAddData(link, NVJITLINK_INPUT_CUBIN, cubin.data(), cubin.size(), "kernel"));
  require(api.nvJitLinkAddFile(link, NVJITLINK_INPUT_LIBRARY, runtime.c_str()));
  require(api.nvJitLinkComplete(link));
  std::size_t size = 0;
  require(api.nvJitLinkGetLinkedCubinSize(link, &size));
  std::string image(size, '\0');
  require(api.nvJitLinkGetLinkedCubin(link, image.data()));
  return image;
}

}  // namespace hetra::detail::cuda
