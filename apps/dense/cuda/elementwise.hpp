// What cuBLAS lacks. The caller checks cudaGetLastError.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace hetra::dense::gpu {

// Not a Tile, so that nvcc reads no other header.
template <class T>
struct Elements {
  T* data;
  std::int64_t row_step;
  std::int64_t col_step;
};

template <class T>
void combine(cudaStream_t stream, T from, T to, T constant, Elements<T> source, Elements<T> target,
             std::int64_t rows, std::int64_t cols);

template <class T>
void copy_lower(cudaStream_t stream, Elements<T> source, Elements<T> target, int order);

template <class T>
void swap_rows(cudaStream_t stream, Elements<T> a, int cols, const int* pivots, int count,
               int first);

}  // namespace hetra::dense::gpu
