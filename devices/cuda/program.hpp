#pragma once

#include <codegen/codegen.hpp>

#include "common/compiler_process.hpp"
#include "common/kernel_cache.hpp"
#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// Any card gives a block 48 KiB of static shared memory. __launch_bounds__ keeps its registers few
// enough for its threads.
inline CodeTarget target_of(const DeviceInfo& info) {
  return {DeviceKind::cuda, false, 1024, std::size_t{48} << 10, true, info.items_to_fill};
}

// One grid of one function.
struct KernelCall {
  unsigned groups(std::size_t dimension) const {
    return static_cast<unsigned>(grid.groups[dimension]);
  }
  std::vector<void*> values();  // they point into it
  void enqueue(CUstream stream);

  CUfunction function = nullptr;
  unsigned group = 1;
  codegen::GridCall grid;
};

// A portable kernel, loaded into a context. That context must be current for its calls.
class CudaProgram final : public Program {
 public:
  CudaProgram(const Gpu& gpu, const CodeTarget& target, CUcontext context, const KernelCache& cache,
              CompilerProcess& compiler, const Call& call, const Specialisation& specialisation,
              const std::stop_token& stop);

  std::size_t workspace_bytes() const { return source_.workspace_bytes; }
  void set_workspace(std::unique_ptr<Memory> memory) { workspace_ = std::move(memory); }

  CopyNeeds copy_needs() const override { return source_.layout.copy_needs; }
  bool has_workspace() const override { return workspace_ != nullptr; }
  void add_calls(const Launch& launch, std::vector<KernelCall>& calls) const;
  void enqueue(CUstream stream, const Launch& launch) const;

 private:
  CUresult load(CUcontext context, const std::string& image);

  codegen::Source source_;
  Owned<CUmodule> module_;
  CUfunction function_ = nullptr;
  std::unique_ptr<Memory> workspace_;
};

}  // namespace hetra::detail::cuda
