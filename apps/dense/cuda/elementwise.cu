#include <algorithm>

#include "cuda/elementwise.hpp"

namespace hetra::dense::gpu {
namespace {

constexpr int threads = 512;
constexpr int batch = threads / 2;

template <class T>
__device__ T& at(Elements<T> tile, std::int64_t row, std::int64_t col) {
  return tile.data[row * tile.row_step + col * tile.col_step];
}

template <class T>
__global__ void combine_kernel(T from, T to, T constant, Elements<T> x, Elements<T> y,
                               std::int64_t rows, std::int64_t count) {
  const std::int64_t item = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (item >= count) return;
  const std::int64_t i = item % rows;
  const std::int64_t j = item / rows;
  at(y, i, j) = (from == 0 ? 0 : from * at(x, i, j)) + (to == 0 ? 0 : to * at(y, i, j)) + constant;
}

template <class T>
__global__ void copy_lower_kernel(Elements<T> source, Elements<T> target, int order) {
  const int j = blockIdx.x;
  for (int i = j + threadIdx.x; i < order; i += threads) at(target, i, j) = at(source, i, j);
}

// A block does a batch of exchanges at once: each thread follows one of their rows back to where
// its value starts, and then moves it in each of the block's columns.
template <class T>
__global__ void swap_kernel(Elements<T> a, int cols, const int* pivots, int count, int first) {
  __shared__ int others[batch];
  const int thread = threadIdx.x;
  for (int start = 0; start < count; start += batch) {
    const int size = min(count - start, batch);
    if (thread < size) others[thread] = pivots[start + thread] - 1 - first;
    __syncthreads();
    const int own = min(thread % batch, size - 1);
    const int target = thread < batch ? start + own : others[own];
    int source = target;
    for (int i = size - 1; i >= 0; --i) {
      source = source == start + i ? others[i] : source == others[i] ? start + i : source;
    }
    for (int j = blockIdx.x; j < cols; j += gridDim.x) {
      const T value = at(a, source, j);
      __syncthreads();
      at(a, target, j) = value;
    }
    __syncthreads();
  }
}

}  // namespace

template <class T>
void combine(cudaStream_t stream, T from, T to, T constant, Elements<T> source, Elements<T> target,
             std::int64_t rows, std::int64_t cols) {
  const auto blocks = static_cast<unsigned>((rows * cols + threads - 1) / threads);
  combine_kernel<<<blocks, threads, 0, stream>>>(from, to, constant, source, target, rows,
                                                 rows * cols);
}

template <class T>
void copy_lower(cudaStream_t stream, Elements<T> source, Elements<T> target, int order) {
  copy_lower_kernel<<<order, threads, 0, stream>>>(source, target, order);
}

template <class T>
void swap_rows(cudaStream_t stream, Elements<T> a, int cols, const int* pivots, int count,
               int first) {
  swap_kernel<<<std::min(cols, 256), threads, 0, stream>>>(a, cols, pivots, count, first);
}

template void combine(cudaStream_t, float, float, float, Elements<float>, Elements<float>,
                      std::int64_t, std::int64_t);
template void combine(cudaStream_t, double, double, double, Elements<double>, Elements<double>,
                      std::int64_t, std::int64_t);
template void combine(cudaStream_t, int, int, int, Elements<int>, Elements<int>, std::int64_t,
                      std::int64_t);
template void copy_lower(cudaStream_t, Elements<float>, Elements<float>, int);
template void copy_lower(cudaStream_t, Elements<double>, Elements<double>, int);
template void swap_rows(cudaStream_t, Elements<float>, int, const int*, int, int);
template void swap_rows(cudaStream_t, Elements<double>, int, const int*, int, int);

}  // namespace hetra::dense::gpu
