#include "cuda/program.hpp"

#include <fmt/core.h>

#include <vector>

#include "cuda/nvrtc.hpp"

namespace hetra::detail::cuda {

CudaProgram::CudaProgram(const Gpu& gpu, const CodeTarget& target, CUcontext context,
                         const KernelCache& cache, CompilerProcess& compiler, const Call& call,
                         const Specialisation& specialisation, const std::stop_token& stop)
    : source_(codegen::emit(*call.portable, target, specialisation)) {
  // The toolkit's version stands for NVRTC's, so that a warm cache need not load NVRTC at all.
  const auto identity = fmt::format("sm_{}; driver {}; toolkit {}", gpu.architecture,
                                    gpu.driver_version, CUDA_VERSION);
  const auto key =
      KernelCache::key({"cuda", identity, language_option, source_.entry, source_.text});
  if (const auto image = cache.load(key); image && load(context, *image) == CUDA_SUCCESS) return;

  auto image = compiler.compile(
      request_for(source_.text, gpu.architecture, source_.launches_children), stop);
  if (!image)
    image = compile_image(call.name, source_.text, gpu.architecture, source_.launches_children);
  check(load(context, *image), fmt::format("loading kernel '{}'", call.name));
  cache.store(key, *image);
}

CUresult CudaProgram::load(CUcontext context, const std::string& image) {
  CUmodule module = nullptr;
  const CUresult result = driver().cuModuleLoadData(&module, image.c_str());
  if (result != CUDA_SUCCESS) return result;
  module_ = {module, {context}};
  // With lazy loading this is what loads the code, which keeps that out of the first launch.
  return driver().cuModuleGetFunction(&function_, module, source_.entry.c_str());
}

std::vector<void*> KernelCall::values() {
  std::vector<void*> values;
  values.reserve(grid.parameters.size());
  for (auto& parameter : grid.parameters)
    values.push_back(parameter.is_memory ? static_cast<void*>(&parameter.memory)
                                         : parameter.value.data());
  return values;
}

void KernelCall::enqueue(CUstream stream) {
  check(driver().cuLaunchKernel(function, groups(0), groups(1), groups(2), group, 1, 1, 0, stream,
                                values().data(), nullptr),
        "cuLaunchKernel");
}

void CudaProgram::add_calls(const Launch& launch, std::vector<KernelCall>& calls) const {
  for (codegen::GridCall& grid :
       codegen::make_calls(source_, launch, workspace_ ? workspace_->handle() : nullptr))
    calls.push_back({function_, static_cast<unsigned>(source_.layout.group), std::move(grid)});
}

void CudaProgram::enqueue(CUstream stream, const Launch& launch) const {
  std::vector<KernelCall> calls;
  add_calls(launch, calls);
  for (KernelCall& call : calls) call.enqueue(stream);
}

}  // namespace hetra::detail::cuda
