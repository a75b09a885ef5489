// What PoCL has to be told through the environment, which it reads once, when its devices are first
// listed. The program's own settings come first.
#pragma once

namespace hetra::detail::opencl {

void prepare_pocl(int threads);

}  // namespace hetra::detail::opencl
