#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// A GPU's memory, from a driver pool of Hetra's own. The pool grows on demand and keeps what is
// freed, so that neither call waits for running kernels as cuMemFree does. A GPU without pools
// gets plain allocations.
class MemoryPool {
 public:
  MemoryPool(const Gpu& gpu, CUcontext context);

  CUcontext context() const { return context_; }

  // Null when the GPU is out of memory.
  std::unique_ptr<Memory> allocate(Device& owner, std::size_t bytes);
  void free(CUdeviceptr address) const;

  // Lets another GPU, whose context is current, read this memory directly.
  void share_with(CUdevice peer);

 private:
  CUresult try_allocate(CUdeviceptr& address, std::size_t bytes) const;

  CUcontext context_;
  Owned<CUstream> stream_;  // carries only allocations, so waiting for it is immediate
  Owned<CUmemoryPool> pool_;
  std::mutex peers_mutex_;
  std::vector<CUdevice> peers_;
};

class CudaMemory final : public Memory {
 public:
  CudaMemory(Device& owner, MemoryPool& pool, CUdeviceptr address)
      : owner_(owner), pool_(pool), address_(address) {}
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;
  ~CudaMemory() override { pool_.free(address_); }

  Device& device() const override { return owner_; }
  void* handle() const override { return reinterpret_cast<void*>(address_); }
  CUdeviceptr address() const { return address_; }
  MemoryPool& pool() const { return pool_; }

 private:
  Device& owner_;
  MemoryPool& pool_;
  CUdeviceptr address_;
};

inline const CudaMemory& memory_of(const Place& place) {
  return static_cast<const CudaMemory&>(*place.memory);
}

}  // namespace hetra::detail::cuda
