#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>

namespace hetra::detail {

// Whether half of the calling thread's stack is still free, for a task that it might run.
inline bool has_stack_to_spare() {
  thread_local const std::uintptr_t middle = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return std::uintptr_t{0};
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(lowest) + size / 2;
  }();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) > middle;
}

}  // namespace hetra::detail
