#include "storage.hpp"

#include <sys/mman.h>

#include <new>

namespace hetra::kernels {

Storage::~Storage() {
  if (mappings_.empty()) return;
  try {
    runtime_.wait();
  } catch (...) {  // NOLINT(bugprone-empty-catch): failed tasks have let go of the memory too
  }
}

// Pages that are never touched cost nothing, so a dry run can wrap more than the machine has.
std::span<double> Storage::map(std::size_t count) {
  const std::size_t bytes = count * sizeof(double);
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  mappings_.emplace_back(pages, [bytes](void* mapped) { munmap(mapped, bytes); });
  return {static_cast<double*>(pages), count};
}

}  // namespace hetra::kernels
