#include "memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "available_memory.hpp"

namespace hetra::sparse {

std::optional<std::string> memory_shortage(const MemoryNeed& need) {
  const double matrix = (need.rows + 1) * sizeof(std::int64_t) +
                        need.entries * (sizeof(std::int32_t) + need.value_bytes);
  const double vectors = (need.rows + need.cols) * need.value_bytes;
  return apps::shortage_of(matrix + std::max(vectors, need.scratch_bytes));
}

void advise_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  // This is only advice, so a kernel that declines it is no error.
  if (std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace hetra::sparse
