#include "cuda/memory_pool.hpp"

#include <algorithm>
#include <limits>

namespace hetra::detail::cuda {

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "cuMemGetInfo");
  return free;
}

MemoryPool::MemoryPool(const Gpu& gpu, CUcontext context)
    : context_(context), least_free_(gpu.headroom() / 4) {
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

std::unique_ptr<Memory> MemoryPool::try_allocate(Device& owner, std::size_t bytes) {
  CUdeviceptr address = 0;
  const CUresult result =
      pool_ ? driver().cuMemAllocFromPoolAsync(&address, bytes, pool_.get(), stream_.get())
            : driver().cuMemAlloc(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "allocating on the GPU");
  const std::size_t in_use = in_use_ += bytes;
  auto memory = std::make_unique<CudaMemory>(owner, *this, address, bytes);
  // From here on, any stream may use it.
  if (pool_) check(driver().cuStreamSynchronize(stream_.get()), "allocating on the GPU");

  // Other processes may have grown since the budget was set. Asking the driver is too slow to do
  // for every launch's temporaries, which only reuse what the pool has.
  if (in_use <= most_in_use_) return memory;
  if (free_bytes() < least_free_) return nullptr;
  most_in_use_ = in_use;
  return memory;
}

// A pool releases only what the host has seen freed.
void MemoryPool::trim() {
  check(driver().cuStreamSynchronize(stream_.get()), "freeing on the GPU");
  check(driver().cuMemPoolTrimTo(pool_.get(), 0), "cuMemPoolTrimTo");
  most_in_use_ = 0;
}

std::unique_ptr<Memory> MemoryPool::allocate(Device& owner, std::size_t bytes) {
  const ContextScope scope(context_);
  bytes = std::max<std::size_t>(bytes, 1);
  std::unique_ptr<Memory> memory = try_allocate(owner, bytes);
  if (memory || !pool_) return memory;
  // The pool may hold enough in pieces.
  trim();
  memory = try_allocate(owner, bytes);
  if (!memory) trim();
  return memory;
}

void MemoryPool::free(CUdeviceptr address, std::size_t bytes) {
  in_use_ -= bytes;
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
