#pragma once

#include <codegen/codegen.hpp>

#include "common/kernel_cache.hpp"
#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// A portable kernel, loaded into a context. That context must be current for both calls.
class CudaProgram final : public Program {
 public:
  CudaProgram(const Gpu& gpu, CUcontext context, const KernelCache& cache, const Work& work,
              Specialisation specialisation);

  void enqueue(CUstream stream, const Launch& launch) const;

 private:
  CUresult load(CUcontext context, const std::string& image);

  codegen::Source source_;
  Owned<CUmodule> module_;
  CUfunction function_ = nullptr;
};

}  // namespace hetra::detail::cuda
