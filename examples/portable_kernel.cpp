// Kernels written once and shared among all devices: a stencil, and a reduction.
// Try --hetra-devices=cpu,opencl --hetra-split=static:0.5,0.5.
#include <hetra/hetra.hpp>

#include <cstdio>
#include <utility>
#include <vector>

namespace k = hetra::k;

// A device receives its own part of `from`, and one more element on each side.
constexpr hetra::Kernel diffuse{"diffuse", [](auto i, auto rate, auto from, auto to) {
                                  const auto left = from[k::max(i - 1, 0)];
                                  const auto right = from[k::min(i + 1, from.size() - 1)];
                                  to[i] = from[i] + rate * (left - 2 * from[i] + right);
                                }};

constexpr hetra::Kernel add_up{"add_up", [](auto i, auto x, auto total) { total[0] += x[i]; }};

int main(int argc, char** argv) {
  constexpr int n = 100'000;
  std::vector<float> heat(n);
  heat[n / 2] = 256;
  std::vector<float> total{0};

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  auto now = rt.wrap(heat);
  auto next = rt.buffer<float>(n);
  for (int step = 0; step < 4; ++step) {
    rt.parallel_for(n, diffuse, 0.25F, hetra::in(now), hetra::out(next));
    std::swap(now, next);
  }
  rt.parallel_for(n, add_up, hetra::in(now), hetra::reduce(rt.wrap(total), hetra::plus));
  rt.wait();  // `heat` and `total` are the program's again

  // The heat has spread as the binomial coefficients of 8.
  std::printf("peak %g, total %g\n", heat[n / 2], total[0]);
  return heat[n / 2] == 70 && heat[n / 2 - 1] == 56 && total[0] == 256 ? 0 : 1;
}
