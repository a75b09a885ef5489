#include "cuda/memory_pool.hpp"

#include <algorithm>
#include <limits>

namespace hetra::detail::cuda {

MemoryPool::MemoryPool(const Gpu& gpu, CUcontext context) : context_(context) {
  if (!gpu.has_pools) return;
  const ContextScope scope(context_);
  stream_ = make_stream(context_);

  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.handleTypes = CU_MEM_HANDLE_TYPE_NONE;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = gpu.device;
  CUmemoryPool pool = nullptr;
  // A pool reserves much address space, which `ulimit -v` can deny.
  if (driver().cuMemPoolCreate(&pool, &properties) != CUDA_SUCCESS) return;
  pool_ = {pool, {context_}};

  // By default a pool gives its free memory back at every synchronisation.
  cuuint64_t keep = std::numeric_limits<cuuint64_t>::max();
  check(driver().cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep),
        "cuMemPoolSetAttribute");
}

CUresult MemoryPool::try_allocate(CUdeviceptr& address, std::size_t bytes) const {
  if (!pool_) return driver().cuMemAlloc(&address, bytes);
  return driver().cuMemAllocFromPoolAsync(&address, bytes, pool_.get(), stream_.get());
}

std::unique_ptr<Memory> MemoryPool::allocate(Device& owner, std::size_t bytes) {
  const ContextScope scope(context_);
  const auto settle = [&] {
    check(driver().cuStreamSynchronize(stream_.get()), "allocating on the GPU");
  };
  bytes = std::max<std::size_t>(bytes, 1);
  CUdeviceptr address = 0;
  CUresult result = try_allocate(address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY && pool_) {
    // The pool may hold enough in pieces. It releases only what the host has seen freed.
    settle();
    check(driver().cuMemPoolTrimTo(pool_.get(), 0), "cuMemPoolTrimTo");
    result = try_allocate(address, bytes);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "allocating on the GPU");

  auto memory = std::make_unique<CudaMemory>(owner, *this, address);
  if (pool_) settle();  // from here on, any stream may use it
  return memory;
}

void MemoryPool::free(CUdeviceptr address) const {
  release_in(context_, [&] {
    if (pool_) {
      driver().cuMemFreeAsync(address, stream_.get());
    } else {
      driver().cuMemFree(address);
    }
  });
}

// Failures are ignored: the driver then passes peer copies through the host.
void MemoryPool::share_with(CUdevice peer) {
  const std::lock_guard lock(peers_mutex_);
  if (std::ranges::count(peers_, peer) != 0) return;
  peers_.push_back(peer);
  driver().cuCtxEnablePeerAccess(context_, 0);
  if (!pool_) return;
  // A pool does not follow its context's peer access.
  CUmemAccessDesc access{};
  access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  access.location.id = peer;
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  driver().cuMemPoolSetAccess(pool_.get(), &access, 1);
}

}  // namespace hetra::detail::cuda
