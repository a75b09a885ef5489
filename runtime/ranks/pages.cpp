#include "ranks/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace hetra::detail {
namespace {

// A shorter run would have few huge pages, and the kernel keeps an entry for each run.
constexpr std::size_t least_for_huge_pages = std::size_t{8} << 20;

void advise(const HostBox& memory, int advice) {
  const auto page = static_cast<std::size_t>(getpagesize());
  for (std::size_t done = 0; done < memory.size(); done += memory.run()) {
    void* start = memory.at(done);
    std::size_t size = memory.run();
    if (std::align(page, page, start, size) != nullptr) madvise(start, size / page * page, advice);
  }
}

}  // namespace

void use_huge_pages_for_own(const HostBox& memory) {
  if (memory.run() >= least_for_huge_pages) advise(memory, MADV_HUGEPAGE);
}

// The faults of small pages take ten times as long as the copy. So the gaps between its runs, as in
// the lower part of a block column, are worth their memory while they are the smaller part.
HostBox use_huge_pages_for_copy(const HostBox& memory) {
  if (2 * memory.size() < least_for_huge_pages) return {};
  const HostBox with_gaps({memory.at(0), memory.at(memory.size() - 1) + 1});
  if (with_gaps.size() < least_for_huge_pages || with_gaps.size() > 2 * memory.size()) return {};
  advise(with_gaps, MADV_HUGEPAGE);
  return with_gaps;
}

void use_small_pages(const HostBox& memory) { advise(memory, MADV_NOHUGEPAGE); }

void release_pages(const HostBox& memory) { advise(memory, MADV_DONTNEED); }

}  // namespace hetra::detail
