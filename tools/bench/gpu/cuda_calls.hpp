// The CUDA runtime, as the vendor's side of each comparison uses it.
#pragma once

#include <hetra/error.hpp>

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <cstdio>
#include <memory>
#include <string_view>
#include <vector>

namespace hetra::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(fmt::format("CUDA: {}", cudaGetErrorString(status)));
}

template <auto destroy>
struct Destroyer {
  void operator()(auto* handle) const { destroy(handle); }
};

// Owns a handle of the pointer type `Handle`.
template <class Handle, auto destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

using GpuMemory = Owner<void*, cudaFree>;

inline GpuMemory gpu_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return GpuMemory(memory);
}

template <class T>
GpuMemory gpu_copy_of(const std::vector<T>& host) {
  GpuMemory memory = gpu_memory(host.size() * sizeof(T));
  check(cudaMemcpy(memory.get(), host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

// tools/gpu-check gathers these lines at its end. A missed target is a finding and not a failure.
inline void print_target(std::string_view what, double ratio, double target) {
  fmt::print("target: {:<44}{:6.2f}, {} {:.2f}\n", what, ratio,
             ratio >= target ? "meets" : "MISSES", target);
}

// Names the first GPU and runs `benchmark`. Returns the exit status, 77 if there is no GPU.
int run_on_gpu(auto benchmark) {
  cudaDeviceProp gpu{};
  const cudaError_t status = cudaGetDeviceProperties(&gpu, 0);
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver) {
    fmt::print("skipped, as there is no GPU: {}\n", cudaGetErrorString(status));
    return 77;
  }
  // So that the rows before a crash or a time limit are not lost.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    check(status);
    fmt::print("{}\n", gpu.name);
    return benchmark() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

}  // namespace hetra::bench
