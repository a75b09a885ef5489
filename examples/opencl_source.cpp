// An existing OpenCL C kernel, as it stands, shares one launch with a CPU function.
// Try --hetra-devices=cpu,opencl --hetra-split=static:0.5,0.5.
#include <hetra/hetra.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

constexpr const char* source = R"(
__kernel void axpy(int a, __global const int* x, __global int* y) {
  const size_t i = get_global_id(0);
  y[i] += a * x[i];
})";

void on_cpu(hetra::Box<1> chunk, int a, hetra::View<const int> x, hetra::View<int> y) {
  for (hetra::Index i = chunk.lo[0]; i < chunk.hi[0]; ++i) y[i] += a * x[i];
}

constexpr hetra::Kernel axpy{"axpy", hetra::opencl(source, "axpy"), hetra::cpu(on_cpu)};

int main(int argc, char** argv) {
  constexpr int n = 100'000;
  std::vector<int> x(n);
  std::vector<int> y(n, 1);
  std::iota(x.begin(), x.end(), 0);

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  // Without a portable body nothing is inferred, so say that a chunk touches only its own indices.
  const auto own = hetra::halo(0);
  rt.parallel_for(n, axpy, 3, hetra::in(rt.wrap(x), own), hetra::inout(rt.wrap(y), own));
  rt.wait();

  for (std::size_t d = 0; d < rt.devices().size(); ++d) {
    std::printf("%s ran %.0f iterations\n", rt.devices()[d].id().c_str(), rt.usage()[d].work);
  }
  for (int i = 0; i < n; ++i) {
    if (y[i] != 1 + 3 * i) return 1;
  }
}
