// Stands in front of the real NVRTC, which does all the compiling, and adds each program's source
// to that program.
#include <dlfcn.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <cstdlib>

#include "../image.hpp"

namespace {

void* open_or_exit(const char* file) {
  void* library = dlopen(file, RTLD_LAZY);
  if (library != nullptr) return library;
  fmt::print(stderr, "CUDA double: {}\n", dlerror());
  std::_Exit(EXIT_FAILURE);
}

void* real_function(const char* name) {
  // NVRTC opens its built-ins by their bare name, which finds them only if they are loaded.
  [[maybe_unused]] static void* const builtins = open_or_exit(HETRA_REAL_NVRTC_BUILTINS);
  static void* const library = open_or_exit(HETRA_REAL_NVRTC);
  return dlsym(library, name);
}

}  // namespace

#define REAL(name) reinterpret_cast<decltype(&(name))>(real_function(#name))

// The parameters are named for what they hold, not as the header has them.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int header_count, const char* const* headers,
                               const char* const* header_names) {
  const std::string text =
      fmt::format("{0}\n__device__ char {1}[] = R\"source({2}{0})source\";\n", source,
                  hetra::test::cuda::source_variable, hetra::test::cuda::source_mark);
  return REAL(nvrtcCreateProgram)(program, text.c_str(), name, header_count, headers, header_names);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  return REAL(nvrtcCompileProgram)(program, count, options);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  return REAL(nvrtcDestroyProgram)(program);
}

const char* nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }

nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return REAL(nvrtcGetNumSupportedArchs)(count); }

nvrtcResult nvrtcGetSupportedArchs(int* list) { return REAL(nvrtcGetSupportedArchs)(list); }

#define FORWARD_OUTPUT(kind)                                                  \
  nvrtcResult nvrtcGet##kind##Size(nvrtcProgram program, std::size_t* size) { \
    return REAL(nvrtcGet##kind##Size)(program, size);                         \
  }                                                                           \
  nvrtcResult nvrtcGet##kind(nvrtcProgram program, char* bytes) {             \
    return REAL(nvrtcGet##kind)(program, bytes);                              \
  }
FORWARD_OUTPUT(CUBIN)
FORWARD_OUTPUT(PTX)
FORWARD_OUTPUT(ProgramLog)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
