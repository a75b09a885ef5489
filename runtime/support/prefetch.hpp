#pragma once

#include <cstddef>
#include <cstdint>

namespace hetra::detail {

// Hides the trip between cores of cache lines that will soon be written. They need not exist.
inline void prefetch_for_writing(const void* first, std::size_t lines) {
  for (std::size_t line = 0; line < lines; ++line) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(first) + line * 64;
#if defined(__x86_64__)
    asm volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
  }
}

}  // namespace hetra::detail
