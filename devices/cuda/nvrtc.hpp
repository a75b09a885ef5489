#pragma once

#include <string>
#include <string_view>

#include "common/compiler_process.hpp"

namespace hetra::detail::cuda {

// Division and square roots are correctly rounded by default, and subnormal numbers kept.
inline constexpr const char* language_option = "--std=c++17";

// Compiles CUDA C++ for a compute capability (90 for 9.0): to a CUBIN, or to PTX for the driver to
// finish if NVRTC does not know the card. Opens NVRTC on first use. Throws DeviceError with the
// compiler's log; `name` is what that calls the kernel.
std::string compile_image(std::string_view name, const std::string& text, int architecture,
                          bool launches_children = false);

// The same through a CompilerProcess: what it is asked, and how it answers.
CompilerRequest request_for(const std::string& text, int architecture, bool launches_children);
std::string compile_requested(const CompilerRequest& request);

}  // namespace hetra::detail::cuda
