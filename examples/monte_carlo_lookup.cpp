// The inner step of Monte Carlo neutron transport, on made-up data: choose a material and an
// energy, look up each nuclide's cross sections there, and choose a reaction by them.
//
//   monte_carlo_lookup [NEUTRONS]
#include <hetra/hetra.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

using namespace hetra;

constexpr int nuclides = 68;
constexpr int energies = 2000;
constexpr int reactions = 5;
constexpr int materials = 6;
constexpr int most_parts = 34;
constexpr std::array<int, materials> parts_in{34, 5, 4, 27, 21, 9};
constexpr std::array<double, materials> chance_up_to{0.14, 0.2, 0.47, 0.6, 0.85, 1};

struct GridPoint {
  double energy;
  double cross_section[reactions];
};
HETRA_STRUCT(GridPoint, energy, cross_section);

struct Part {
  int nuclide;
  double concentration;
};
HETRA_STRUCT(Part, nuclide, concentration);

constexpr auto collide = [](auto i, auto seed, auto grid, auto parts, auto tally) {
  const auto energy = k::random(seed, i, 0);
  const auto where = k::random(seed, i, 1);
  auto material = k::var(i, 0);
  k::loop(0, materials, [&](auto m) {
    material = m;
    return k::stop_if(where < chance_up_to[m]);
  });

  auto total = k::array<reactions>(i, 0.0);
  k::loop(0, k::at(parts_in, material), [&](auto p) {
    const auto part = parts(material, p);
    auto low = k::var(i, 0), high = k::var(i, energies - 1);
    k::loop_while([&] { return high - low > 1; },
                  [&] {
                    const auto middle = (low + high) >> 1;
                    const auto is_above = grid(part.nuclide, middle).energy > energy;
                    high = k::select(is_above, middle, high);
                    low = k::select(is_above, low, middle);
                  });
    const auto &below = grid(part.nuclide, low), &above = grid(part.nuclide, high);
    const auto t = (energy - below.energy) / (above.energy - below.energy);
    for (int r = 0; r < reactions; ++r)
      total[r] +=
          part.concentration * ((1 - t) * below.cross_section[r] + t * above.cross_section[r]);
  });

  for (int r = 1; r < reactions; ++r) total[r] += total[r - 1];
  const auto drawn = k::random(seed, i, 2) * total[reactions - 1];
  auto reaction = k::var(i, 0);
  for (int r = 0; r < reactions - 1; ++r) reaction += drawn >= total[r];
  tally[reaction] += 1;
};

// The same for one neutron, in plain C++.
int reaction_of(Index i, int seed, const std::vector<GridPoint>& grid,
                const std::vector<Part>& parts) {
  const double energy = k::random(seed, i, 0);
  const auto material =
      std::ranges::upper_bound(chance_up_to, k::random(seed, i, 1)) - chance_up_to.begin();
  std::array<double, reactions> total{};
  for (const Part& part : std::span(parts).subspan(material * most_parts, parts_in[material])) {
    const auto points = std::span(grid).subspan(std::size_t{energies} * part.nuclide, energies);
    const auto above = std::ranges::upper_bound(points, energy, {}, &GridPoint::energy);
    const double t = (energy - above[-1].energy) / (above->energy - above[-1].energy);
    for (int r = 0; r < reactions; ++r)
      total[r] +=
          part.concentration * ((1 - t) * above[-1].cross_section[r] + t * above->cross_section[r]);
  }
  for (int r = 1; r < reactions; ++r) total[r] += total[r - 1];
  return static_cast<int>(std::ranges::upper_bound(total, k::random(seed, i, 2) * total.back()) -
                          total.begin());
}

int main(int argc, char** argv) {
  Runtime rt{Config::from_args(argc, argv)};
  const Index neutrons = std::max(1, argc > 1 ? std::stoi(argv[1]) : 100'000);
  constexpr int seed = 42;

  std::vector<GridPoint> grid(std::size_t{nuclides} * energies);
  for (int at = 0; GridPoint & point : grid) {
    point.energy = (at % energies - 1 + 0.9 * k::random(1, at, reactions)) / (energies - 2);
    for (int r = 0; r < reactions; ++r) point.cross_section[r] = (r + 1) * k::random(1, at, r);
    ++at;
  }
  std::vector<Part> parts(std::size_t{materials} * most_parts);
  for (int at = 0; Part & part : parts) {
    part = {k::random_integer(2, at, 0, 0, nuclides), k::random(2, at, 1)};
    ++at;
  }

  std::array<Index, reactions> tally{};
  const double start = rt.seconds();
  rt.parallel_for(neutrons, Kernel{"collide", collide}, seed,
                  in(rt.wrap(grid, Extent{nuclides, energies})),
                  in(rt.wrap(parts, Extent{materials, most_parts})), reduce(rt.wrap(tally), plus));
  rt.wait();
  const double seconds = rt.seconds() - start;

  std::array<Index, reactions> expected{};
  for (Index i = 0; i < neutrons; ++i) ++expected[reaction_of(i, seed, grid, parts)];
  std::printf("%.3f ms; the reactions happened", 1e3 * seconds);
  for (const Index times : tally) std::printf(" %lld", static_cast<long long>(times));
  std::printf(" times\n");
  return tally == expected ? 0 : 1;
}
