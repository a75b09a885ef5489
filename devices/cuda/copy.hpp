#pragma once

#include <cstddef>

#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// The same copy, starting further in. The caller reduces its size.
inline Copy advanced(Copy copy, std::size_t planes, std::size_t rows, std::size_t bytes) {
  for (Place* end : {&copy.from, &copy.to}) {
    end->offset += planes * end->plane_pitch + rows * end->row_pitch + bytes;
  }
  return copy;
}

// Enqueues a box of any shape within a GPU, between two, or to or from pinned host memory.
void enqueue_copy(const Gpu& gpu, CUstream stream, const Copy& box);

}  // namespace hetra::detail::cuda
