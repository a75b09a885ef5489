// The flow in a square cavity whose lid moves, by the D2Q9 lattice Boltzmann method. It draws
// cavity.ppm. With few steps the flow has not settled, and only its mass is checked.
//
//   lattice_boltzmann [CELLS_A_SIDE [STEPS]]
#include <hetra/hetra.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string>

using namespace hetra;

constexpr double lid_speed = 0.1;
constexpr double reynolds = 100;

// With their types left to be deduced, g++ 12 would read these from memory in the kernel.
constexpr std::array<int, 9> cx{0, 1, 0, -1, 0, 1, -1, -1, 1};
constexpr std::array<int, 9> cy{0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr std::array<int, 9> opposite{0, 3, 4, 1, 2, 7, 8, 5, 6};
constexpr std::array<double, 9> weight{4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                                       1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};

struct Flow {
  double density, u, v;
};
HETRA_STRUCT(Flow, density, u, v);

auto flow_of(const auto& f) {
  auto flow = k::var(f[0], Flow{});
  for (int q = 0; q < 9; ++q) {
    flow.density += f[q];
    flow.u += cx[q] * f[q];
    flow.v += cy[q] * f[q];
  }
  flow.u /= flow.density;
  flow.v /= flow.density;
  return flow;
}

// f(q, y, x) is what moves in direction q. The fluid is at 1 to n, with a ring of wall around it.
constexpr auto stream_and_collide = [](auto y, auto x, auto n, auto omega, auto from, auto to) {
  auto f = k::array<9>(x, 0.0);
  for (int q = 0; q < 9; ++q) {
    const auto sy = y - cy[q], sx = x - cx[q];
    // What would come from a wall has bounced off it, and the lid gives it a push.
    const auto bounced =
        from(opposite[q], y, x) + k::select(sy > n, 6 * weight[q] * cx[q] * lid_speed, 0.0);
    f[q] = k::select(k::any(sy<1, sy> n, sx<1, sx> n), bounced, from(q, sy, sx));
  }
  const auto flow = flow_of(f);
  const auto speed2 = flow.u * flow.u + flow.v * flow.v;
  for (int q = 0; q < 9; ++q) {
    const auto along = cx[q] * flow.u + cy[q] * flow.v;
    const auto equilibrium =
        weight[q] * flow.density * (1 + 3 * along + 4.5 * along * along - 1.5 * speed2);
    to(q, y, x) = f[q] + omega * (equilibrium - f[q]);
  }
};

constexpr auto set_at_rest = [](auto q, auto y, auto x, auto f) { f(q, y, x) = k::at(weight, q); };

constexpr auto measure_flow = [](auto y, auto x, auto from, auto flows, auto mass) {
  auto f = k::array<9>(x, 0.0);
  for (int q = 0; q < 9; ++q) f[q] = from(q, y + 1, x + 1);
  flows(y, x) = flow_of(f);
  mass[0] += flows(y, x).density;
};

// Red is flow to the right, blue is flow to the left, and green is flow up or down.
void draw(const View<const Flow, 2>& flows, const char* name) {
  std::ofstream file(name, std::ios::binary);
  file << "P6 " << flows.extent(1) << ' ' << flows.extent(0) << " 255\n";
  for (Index y = flows.extent(0) - 1; y >= 0; --y) {
    for (Index x = 0; x < flows.extent(1); ++x) {
      const Flow& flow = flows(y, x);
      for (const double speed : {flow.u, std::abs(flow.v), -flow.u})
        file.put(static_cast<char>(
            static_cast<int>(255 * std::sqrt(k::clamp(speed / lid_speed, 0, 1)))));
    }
  }
}

int main(int argc, char** argv) {
  Runtime rt{Config::from_args(argc, argv)};
  const Index n = std::max(16, argc > 1 ? std::stoi(argv[1]) : 48);
  const auto to_settle = static_cast<int>(20 * static_cast<double>(n) / lid_speed);
  const int steps = std::max(1, argc > 2 ? std::stoi(argv[2]) : to_settle);
  const double viscosity = lid_speed * static_cast<double>(n) / reynolds;
  const double omega = 1 / (3 * viscosity + 0.5);

  auto now = rt.buffer<double>(Extent{9, n + 2, n + 2}).named("populations");
  auto next = rt.buffer<double>(now.extent()).named("next populations");
  for (const auto& f : {now, next})
    rt.parallel_for(f.extent(), Kernel{"rest", set_at_rest}, out(f));
  rt.wait();

  const double start = rt.seconds();
  for (int step = 0; step < steps; ++step, std::swap(now, next))
    rt.parallel_for({{1, 1}, {n + 1, n + 1}}, Kernel{"step", stream_and_collide}, n, omega, in(now),
                    out(next));
  rt.wait();
  const double seconds = rt.seconds() - start;

  const auto flows = rt.buffer<Flow>(Extent{n, n});
  const auto mass = rt.buffer<double>(1);
  rt.parallel_for({n, n}, Kernel{"measure", measure_flow}, in(now), out(flows), reduce(mass, plus));
  const auto seen = rt.host_view(in(flows));
  draw(seen, "cavity.ppm");
  double backflow = 0;
  for (Index y = 0; y < n; ++y)
    backflow = std::min(backflow, (seen(y, (n - 1) / 2).u + seen(y, n / 2).u) / 2 / lid_speed);
  const double density = rt.host_view(in(mass))[0] / static_cast<double>(n * n);
  std::printf("%.3f ms a step; mean density %.9f; the fastest backflow in the middle is %.4f\n",
              1e3 * seconds / steps, density, backflow);
  // Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982), have -0.2109 of the lid's speed.
  return std::abs(density - 1) < 1e-9 && (steps < to_settle || std::abs(backflow + 0.2109) < 0.006)
             ? 0
             : 1;
}
