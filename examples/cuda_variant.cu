// GPUs run a hand-written CUDA kernel, and the other devices the portable body.
// Try --hetra-devices=cpu,cuda --hetra-split=static.
#include <hetra/hetra.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

using hetra::Box, hetra::Index, hetra::View;

// A GPU holds only what its chunk touches, but its views keep the indices of the whole launch.
__global__ void axpy_kernel(Box<1> chunk, int a, View<const int> x, View<int> y) {
  const Index i = chunk.lo[0] + Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < chunk.hi[0]) y[i] += a * x[i];
}

// It only enqueues: Hetra waits for the stream, and moves the data before and after.
void on_gpu(cudaStream_t stream, Box<1> chunk, int a, View<const int> x, View<int> y) {
  constexpr int threads = 256;
  const auto blocks = static_cast<unsigned>((chunk.size() + threads - 1) / threads);
  axpy_kernel<<<blocks, threads, 0, stream>>>(chunk, a, x, y);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(error));
  }
}

constexpr auto portable = [](auto i, auto a, auto x, auto y) { y[i] += a * x[i]; };
constexpr hetra::Kernel axpy{"axpy", portable, hetra::cuda(on_gpu)};

int main(int argc, char** argv) {
  constexpr int n = 1'000'000;
  std::vector<int> x(n);
  std::vector<int> y(n, 1);
  std::iota(x.begin(), x.end(), 0);

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  rt.parallel_for(n, axpy, 3, hetra::in(rt.wrap(x)), hetra::inout(rt.wrap(y)));
  rt.wait();

  for (int i = 0; i < n; ++i) {
    if (y[i] != 1 + 3 * i) return 1;
  }
  if (std::ranges::count(rt.devices(), hetra::DeviceKind::cuda, &hetra::DeviceInfo::kind) == 0) {
    std::puts("skipped: no CUDA device is in use, so only the portable body ran");
    return 77;
  }
  for (std::size_t d = 0; d < rt.devices().size(); ++d) {
    std::printf("%s ran %.0f iterations\n", rt.devices()[d].id().c_str(), rt.usage()[d].work);
  }
}
