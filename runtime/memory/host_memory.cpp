#include "memory/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <memory_resource>

namespace hetra::detail {
namespace {

// The heap itself reuses smaller blocks well.
constexpr std::size_t least_spare = std::size_t{128} << 10;
constexpr std::size_t most_spare_bytes = std::size_t{256} << 20;
constexpr std::size_t most_spare_blocks = 64;

constexpr std::size_t least_mapped = std::size_t{1} << 20;
constexpr std::size_t cache_line = 64;

// Never destroyed, since a buffer's handle may be static too.
std::pmr::memory_resource& cold_pool() {
  static auto* const pool = new std::pmr::synchronized_pool_resource({0, least_mapped});
  return *pool;
}

}  // namespace

void FreeMemory::operator()(std::byte* memory) const {
  if (source == Source::mapping) {
    munmap(memory, bytes);
  } else if (source == Source::cold_pool) {
    cold_pool().deallocate(memory, bytes, cache_line);
  } else if (source == Source::heap) {
    std::free(memory);
  }
}

HostMemory allocate_host_memory(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? 4096 : cache_line, std::max<std::size_t>(bytes, 1)) != 0) {
    throw std::bad_alloc();
  }
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);  // only advice, so a refusal does not matter
  return {static_cast<std::byte*>(memory), {FreeMemory::Source::heap, bytes}};
}

HostMemory reserve_addresses(std::size_t bytes) {
  if (bytes < least_mapped) return allocate_host_memory(bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(memory), {FreeMemory::Source::mapping, bytes}};
}

HostMemory allocate_cold_memory(std::size_t bytes) {
  // The pool aligns only sizes that are powers of two.
  const std::size_t size = std::bit_ceil(std::max(bytes, cache_line));
  return {static_cast<std::byte*>(cold_pool().allocate(size, cache_line)),
          {FreeMemory::Source::cold_pool, size}};
}

HostMemory SpareBlocks::take(std::size_t bytes) {
  if (bytes < least_spare) return allocate_host_memory(bytes);
  const std::scoped_lock lock(mutex_);
  // The newest is the most likely to be in the cache.
  const auto found = std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const HostMemory& block) {
    return block.get_deleter().bytes == bytes;
  });
  if (found != blocks_.rend()) {
    HostMemory block = std::move(*found);
    blocks_.erase(std::next(found).base());
    bytes_ -= bytes;
    return block;
  }
  // As much is freed as is taken, so that spare blocks never raise the peak.
  for (std::size_t freed = 0; freed < bytes && !blocks_.empty(); blocks_.pop_front()) {
    freed += blocks_.front().get_deleter().bytes;
    bytes_ -= blocks_.front().get_deleter().bytes;
  }
  return allocate_host_memory(bytes);
}

void SpareBlocks::give(HostMemory block) {
  const std::size_t bytes = block.get_deleter().bytes;
  if (block.get_deleter().source != FreeMemory::Source::heap || bytes < least_spare) return;
  const std::scoped_lock lock(mutex_);
  if (is_closed_ || bytes_ + bytes > most_spare_bytes || blocks_.size() == most_spare_blocks)
    return;
  bytes_ += bytes;
  blocks_.push_back(std::move(block));
}

void SpareBlocks::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  blocks_.clear();
}

}  // namespace hetra::detail
