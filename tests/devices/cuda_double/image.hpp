// What NVRTC has produced: a CUBIN or PTX. The double's NVRTC puts the kernel's source into it as a
// global variable, so that the source survives linking and the runtime's cache of kernels.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hetra::test::cuda {

inline constexpr std::string_view source_variable = "hetra_double_source";
// The variable's text begins with this.
inline constexpr std::string_view source_mark = "[the source, for the CUDA double]";

struct Image {
  bool is_ptx = false;
  int architecture = 0;
  std::string source;
};

// Nothing unless it came from the double's NVRTC.
std::optional<Image> read_image(const char* bytes);

}  // namespace hetra::test::cuda
