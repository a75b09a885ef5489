#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// The bytes of the current context's GPU that no process holds.
std::size_t free_bytes();

// A GPU's memory, from a driver pool of Hetra's own. The pool grows on demand and keeps what is
// freed, so that neither call waits for running kernels as cuMemFree does. A GPU without pools
// gets plain allocations.
class MemoryPool {
 public:
  MemoryPool(const Gpu& gpu, CUcontext context);

  CUcontext context() const { return context_; }

  // Null when the GPU is out of memory, or would be left with too little for code and libraries.
  std::unique_ptr<Memory> allocate(Device& owner, std::size_t bytes);
  void free(CUdeviceptr address, std::size_t bytes);

  // Lets another GPU, whose context is current, read this memory directly.
  void share_with(CUdevice peer);

 private:
  std::unique_ptr<Memory> try_allocate(Device& owner, std::size_t bytes);
  void trim();

  CUcontext context_;
  std::size_t least_free_;
  std::atomic<std::size_t> in_use_ = 0;
  std::atomic<std::size_t> most_in_use_ = 0;  // with which the GPU was seen to have room
  Owned<CUstream> stream_;  // carries only allocations, so waiting for it is immediate
  Owned<CUmemoryPool> pool_;
  std::mutex peers_mutex_;
  std::vector<CUdevice> peers_;
};

class CudaMemory final : public Memory {
 public:
  CudaMemory(Device& owner, MemoryPool& pool, CUdeviceptr address, std::size_t bytes)
      : owner_(owner), pool_(pool), address_(address), bytes_(bytes) {}
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;
  ~CudaMemory() override { pool_.free(address_, bytes_); }

  Device& device() const override { return owner_; }
  void* handle() const override { return reinterpret_cast<void*>(address_); }
  CUdeviceptr address() const { return address_; }
  MemoryPool& pool() const { return pool_; }

 private:
  Device& owner_;
  MemoryPool& pool_;
  CUdeviceptr address_;
  std::size_t bytes_;
};

inline const CudaMemory& memory_of(const Place& place) {
  return static_cast<const CudaMemory&>(*place.memory);
}

}  // namespace hetra::detail::cuda
