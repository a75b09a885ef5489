#pragma once

#include <hetra/dense/blocks.hpp>
#include <hetra/roofline.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kernels.hpp"

namespace hetra::dense {

// The devices that have code for a task.
enum class Reach : std::uint8_t { host, lapack, blas };

namespace detail {

// The devices of a runtime that have tile kernels. Tasks share it, and use only its modules.
class Backends {
 public:
  // A library that cannot be loaded is a warning, and its devices are left out.
  explicit Backends(Runtime& runtime);

  Runtime& runtime() const { return runtime_; }
  std::vector<DeviceInfo> devices(Reach reach, bool is_single_precision) const;
  bool has_cpu() const { return has_cpu_; }
  // Of devices(Reach::blas). Unless they have been measured, they are estimates.
  std::vector<Roofline> rooflines(bool is_single_precision, bool measures);

  Module<CudaStream>& cuda() const { return *cuda_; }
  Module<OpenClQueue>& opencl() const { return *opencl_; }

 private:
  bool has_code(const DeviceInfo& device, Reach reach, bool is_single_precision) const;

  Runtime& runtime_;
  std::unique_ptr<Module<CudaStream>> cuda_;
  std::unique_ptr<Module<OpenClQueue>> opencl_;
  bool has_cpu_;
  std::mutex mutex_;  // for the next two
  bool is_measured_ = false;
  std::vector<Roofline> rooflines_;
};

}  // namespace detail
}  // namespace hetra::dense
