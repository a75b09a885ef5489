#pragma once

#include <cstdint>

namespace hetra::sparse {

// One core's own prefetcher keeps too few lines in flight to reach the memory's bandwidth.
template <class T>
void prefetch_ahead(const T* entry) {
  constexpr std::uintptr_t entries_ahead = 384;
  // As a number, since the address can lie past the array.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(entry) +
                                                   entries_ahead * sizeof(T)));
}

}  // namespace hetra::sparse
