// Heat in a rod, on any number of ranks: mpirun -n 4 heat_on_ranks. Only `distribute` is for them.
#include <hetra/hetra.hpp>

#include <cmath>
#include <cstdio>

using namespace hetra;

constexpr Kernel ignite{"ignite", [](auto i, auto u) { u[i] = k::select(i == 5000, 1.0, 0.0); }};
constexpr Kernel diffuse{
    "diffuse", [](auto i, auto u, auto next) { next[i] = (u[i - 1] + 2 * u[i] + u[i + 1]) / 4; }};
constexpr Kernel add_up{"add up", [](auto i, auto u, auto total) { total[0] += u[i]; }};

int main(int argc, char** argv) {
  constexpr Index n = 10000;
  Runtime rt{Config::from_args(argc, argv)};
  auto u = rt.buffer<double>(n);
  auto next = rt.buffer<double>(n);
  for (const auto& rod : {u, next}) {
    rt.distribute(rod, blocks(rod.extent(), rt.ranks()));
    rt.parallel_for(n, ignite, out(rod));
  }
  for (int step = 0; step < 100; ++step) {
    rt.parallel_for(Box<1>{1, n - 1}, diffuse, in(u), out(next));
    std::swap(u, next);
  }
  double total = 0;
  rt.parallel_for(n, add_up, in(u), reduce(rt.wrap(&total, 1), plus));
  rt.wait();

  if (rt.rank() == 0) std::printf("%g on %d ranks\n", total, rt.ranks());
  return std::abs(total - 1) < 1e-12 ? 0 : 1;
}
