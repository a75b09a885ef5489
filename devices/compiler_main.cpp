// hetra-compiler, which compiles kernels for a run that may end before it has finished.
#include "common/compiler_process.hpp"
#ifdef HETRA_WITH_CUDA
#include "cuda/nvrtc.hpp"
#endif
#ifdef HETRA_WITH_OPENCL
#include "opencl/program_builder.hpp"
#endif

int main() {
  using namespace hetra::detail;
  serve_compiler_requests([]([[maybe_unused]] const CompilerRequest& request) {
#ifdef HETRA_WITH_CUDA
    if (request[0] == "cuda") return cuda::compile_requested(request);
#endif
#ifdef HETRA_WITH_OPENCL
    if (request[0] == "opencl") return opencl::compile_requested(request);
#endif
    return std::string();
  });
}
