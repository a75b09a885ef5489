#include "cuda/elementwise.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <limits>
#include <string>

namespace hetra::dense::gpu {
namespace {

constexpr int threads = 512;

// R, `is_complex` and `threads` are defined in front of it.
constexpr const char* cuda_source = R"(
using Index = long long;

struct T {
  R part[is_complex ? 2 : 1];
};
constexpr int last = is_complex ? 1 : 0;

// Adds weight * x to the sum, unless the weight is 0.
__device__ void add_term(T& sum, T weight, const T& x, bool conjugates) {
  if (weight.part[0] == 0 && weight.part[last] == 0) return;
  sum.part[0] += weight.part[0] * x.part[0];
  if (!is_complex) return;
  const R imaginary = conjugates ? -x.part[last] : x.part[last];
  sum.part[0] -= weight.part[last] * imaginary;
  sum.part[last] += weight.part[0] * imaginary + weight.part[last] * x.part[0];
}

#define TILE(name) T* name, Index name##_down, Index name##_across
#define AT(name, i, j) name[(i) * name##_down + (j) * name##_across]

extern "C" __global__ void combine(T from, T to, T constant, TILE(x), TILE(y), Index rows,
                                   Index count, int conjugates) {
  const Index item = (Index)blockIdx.x * threads + threadIdx.x;
  if (item >= count) return;
  const Index i = item % rows;
  const Index j = item / rows;
  add_term(constant, from, AT(x, i, j), conjugates);
  add_term(constant, to, AT(y, i, j), false);
  AT(y, i, j) = constant;
}

extern "C" __global__ void copy_lower(TILE(source), TILE(target), int order) {
  const int j = blockIdx.x;
  for (int i = j + threadIdx.x; i < order; i += threads) AT(target, i, j) = AT(source, i, j);
}

// A block does a batch of exchanges at once: each thread follows one of their rows back to where
// its value starts, and then moves it in each of the block's columns.
extern "C" __global__ void swap_rows(TILE(a), int cols, const int* pivots, int count, int first) {
  constexpr int batch = threads / 2;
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
      const T value = AT(a, source, j);
      __syncthreads();
      AT(a, target, j) = value;
    }
    __syncthreads();
  }
}

extern "C" __global__ void swap_between(TILE(a), TILE(b), int rows, int cols, const int* pivots,
                                        int count, int first) {
  const Index j = (Index)blockIdx.x * threads + threadIdx.x;
  if (j >= cols) return;
  for (int i = 0; i < count; ++i) {
    const int other = pivots[i] - 1 - first;
    if (other < 0 || other >= rows) continue;
    const T value = AT(a, i, j);
    AT(a, i, j) = AT(b, other, j);
    AT(b, other, j) = value;
  }
}

extern "C" __global__ void find_nans(TILE(a), int rows, int* has_nan) {
  const int j = blockIdx.x;
  if (threadIdx.x == 0) has_nan[j] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < rows; i += threads) {
    const T x = AT(a, i, j);
    if (x.part[0] != x.part[0] || x.part[last] != x.part[last]) has_nan[j] = 1;
  }
}

extern "C" __global__ void restore_nans(TILE(a), int rows, int cols, const int* has_nan, R nan) {
  const int j = blockIdx.x * threads + threadIdx.x;
  if (j < cols && has_nan[j]) AT(a, min(j, rows - 1), j).part[0] = nan;
}

extern "C" __global__ void restore_pivot(TILE(a), TILE(factor), const int* info) {
  const int j = *info - 1;
  if (threadIdx.x > 0 || j < 0) return;
  R pivot = AT(a, j, j).part[0];
  for (int k = 0; k < j; ++k) {
    for (int p = 0; p <= last; ++p) pivot -= AT(factor, j, k).part[p] * AT(factor, j, k).part[p];
  }
  AT(factor, j, j) = T{{pivot}};
}

extern "C" __global__ void shift(int* pivots, int count, int by) {
  const int item = blockIdx.x * threads + threadIdx.x;
  if (item < count) pivots[item] += by;
}
)";

void require(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  throw DeviceError(fmt::format("NVRTC failed: {}", nvrtcGetErrorString(result)));
}

int architecture_of(CUdevice device) {
  int major = 0;
  int minor = 0;
  gpu::require(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  gpu::require(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  return 10 * major + minor;
}

std::string compiled(const std::string& text, int architecture) {
  nvrtcProgram program = nullptr;
  require(nvrtcCreateProgram(&program, text.c_str(), "elementwise.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  const char* option = target.c_str();
  const nvrtcResult result = nvrtcCompileProgram(program, 1, &option);
  // The driver of a card that is newer than NVRTC finishes PTX for it.
  const bool is_native = result != NVRTC_ERROR_INVALID_OPTION;
  require(is_native ? result : nvrtcCompileProgram(program, 0, nullptr));
  std::size_t size = 0;
  require((is_native ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &size));
  std::string image(size, '\0');
  require((is_native ? nvrtcGetCUBIN : nvrtcGetPTX)(program, image.data()));
  return image;
}

CUmodule loaded(const char* real, bool has_two_parts, CUdevice device) {
  const std::string image = compiled(
      fmt::format("using R = {};\nconstexpr bool is_complex = {};\nconstexpr int threads = {};{}",
                  real, has_two_parts, threads, cuda_source),
      architecture_of(device));
  CUmodule module = nullptr;
  gpu::require(cuModuleLoadData(&module, image.c_str()));
  return module;
}

Index blocks_for(Index items) { return (items + threads - 1) / threads; }

}  // namespace

template <class T>
Elementwise<T>::Elementwise(const Context& context, CUstream stream)
    : stream_(stream),
      module_(loaded(is_single<T> ? "float" : "double", is_complex<T>, context.device()),
              {&context}) {}

template <class T>
CUfunction Elementwise<T>::function(const char* name) const {
  CUfunction found = nullptr;
  gpu::require(cuModuleGetFunction(&found, module_.get(), name));
  return found;
}

template <class T>
template <class... Arguments>
void Elementwise<T>::launch(CUfunction kernel, Index blocks, Arguments... arguments) const {
  void* parameters[]{static_cast<void*>(&arguments)...};
  gpu::require(cuLaunchKernel(kernel, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, 0,
                              stream_, parameters, nullptr));
}

template <class T>
void Elementwise<T>::combine(Combination<T> how, const Tile<T>& source,
                             const Tile<T>& target) const {
  const Index count = target.rows * target.cols;
  launch(combine_, blocks_for(count), how.source_weight, how.target_weight, how.constant,
         source.data(), source.row_step(), source.col_step(), target.data(), target.row_step(),
         target.col_step(), target.rows, count, int{source.is_conjugated != target.is_conjugated});
}

template <class T>
void Elementwise<T>::copy_lower(const Tile<T>& source, const Tile<T>& target) const {
  launch(copy_lower_, target.rows, source.data(), source.row_step(), source.col_step(),
         target.data(), target.row_step(), target.col_step(), static_cast<int>(target.rows));
}

template <class T>
void Elementwise<T>::swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) const {
  launch(swap_rows_, std::min<Index>(a.cols, 256), a.data(), a.row_step(), a.col_step(),
         static_cast<int>(a.cols), pivots.data(), static_cast<int>(pivots.rows),
         static_cast<int>(first));
}

template <class T>
void Elementwise<T>::swap_between(const Tile<T>& a, const Tile<T>& b, const Tile<Pivot>& pivots,
                                  Index first) const {
  launch(swap_between_, blocks_for(a.cols), a.data(), a.row_step(), a.col_step(), b.data(),
         b.row_step(), b.col_step(), static_cast<int>(b.rows), static_cast<int>(a.cols),
         pivots.data(), static_cast<int>(pivots.rows), static_cast<int>(first));
}

template <class T>
void Elementwise<T>::find_nans(const Tile<T>& a, int* has_nan) const {
  launch(find_nans_, a.cols, a.data(), a.row_step(), a.col_step(), static_cast<int>(a.rows),
         has_nan);
}

template <class T>
void Elementwise<T>::restore_nans(const Tile<T>& a, const int* has_nan) const {
  launch(restore_nans_, blocks_for(a.cols), a.data(), a.row_step(), a.col_step(),
         static_cast<int>(a.rows), static_cast<int>(a.cols), has_nan,
         std::numeric_limits<RealOf<T>>::quiet_NaN());
}

template <class T>
void Elementwise<T>::restore_pivot(const Tile<T>& a, const Tile<T>& factor,
                                   const Tile<Pivot>& info) const {
  launch(restore_pivot_, 1, a.data(), a.row_step(), a.col_step(), factor.data(), factor.row_step(),
         factor.col_step(), info.data());
}

template <class T>
void Elementwise<T>::shift(const Tile<Pivot>& pivots, Index by) const {
  launch(shift_, blocks_for(pivots.rows), pivots.data(), static_cast<int>(pivots.rows),
         static_cast<int>(by));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T) template class Elementwise<T>;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense::gpu
