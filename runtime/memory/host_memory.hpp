// Where the elements of owned buffers come from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

namespace hetra::detail {

struct FreeMemory {
  enum class Source : std::uint8_t { heap, mapping, cold_pool, adopted };

  Source source = Source::heap;
  std::size_t bytes = 0;
  std::shared_ptr<const void> owner;  // of adopted memory, which goes with it
  void operator()(std::byte* memory) const;
};
using HostMemory = std::unique_ptr<std::byte, FreeMemory>;

// Aligned to a cache line, and not touched. Throws std::bad_alloc.
HostMemory allocate_host_memory(std::size_t bytes);

// For memory that may be far larger than the host's, and takes only addresses until it is touched.
HostMemory reserve_addresses(std::size_t bytes);

// For memory that may never be touched. On the heap, it would keep the pages that others have left
// there from being used again.
HostMemory allocate_cold_memory(std::size_t bytes);

// Large blocks that buffers have left. A loop that makes a new buffer at each step gets them back
// with their pages in place, where the heap would return those to the system and fault them in
// again.
class SpareBlocks {
 public:
  HostMemory take(std::size_t bytes);
  void give(HostMemory block);
  // From now on nothing is kept.
  void close();

 private:
  std::mutex mutex_;
  std::deque<HostMemory> blocks_;  // the oldest first
  std::size_t bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace hetra::detail
