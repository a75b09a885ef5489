// halo_loop [--hetra-halos ...], under mpirun: prints the milliseconds of one step of a Jacobi
// loop.
#include <hetra/hetra.hpp>

#include <fmt/core.h>

#include "measure/sample.hpp"

namespace hetra::bench {
namespace {

constexpr Kernel smooth{"smooth", [](auto i, auto j, auto u, auto v) {
                          v(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) / 4;
                        }};

void time_steps(const Config& config) {
  constexpr int steps = 100;
  Runtime runtime(config);
  const Extent<2> grid{Index{4096} * runtime.ranks(), 1024};
  auto u = runtime.buffer<double>(grid);
  auto v = runtime.buffer<double>(grid);
  for (const auto& each : {u, v}) {
    runtime.distribute(each, blocks(grid, runtime.ranks()));
    runtime.fill(each, 1);
  }
  const auto loop = [&] {
    for (int step = 0; step < steps; ++step, std::swap(u, v))
      runtime.parallel_for(Box<2>{{1, 1}, {grid[0] - 1, grid[1] - 1}}, smooth, in(u), out(v));
  };
  const auto samples = measure::samples_of(3, [&] { return measure::sample_of(runtime, loop); });
  if (runtime.rank() == 0) fmt::print("{:.2f}\n", 1e3 * measure::typical(samples).seconds / steps);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) try {
  hetra::bench::time_steps(hetra::Config::from_args(argc, argv));
} catch (const std::exception& error) {
  std::fprintf(stderr, "halo_loop: %s\n", error.what());
  return 1;
}
