// A Lennard-Jones crystal that melts, with cell lists and velocity Verlet, in reduced units.
//
//   molecular_dynamics [UNIT_CELLS_A_SIDE [STEPS]]
#include <hetra/algorithms.hpp>
#include <hetra/hetra.hpp>

#include <cmath>
#include <cstdio>
#include <string>

using namespace hetra;

struct Vec {
  double x, y, z;
};
HETRA_STRUCT(Vec, x, y, z);

auto operator+(const k::Like<Vec> auto& a, const k::Like<Vec> auto& b) {
  return k::make<Vec>(a.x + b.x, a.y + b.y, a.z + b.z);
}
auto operator-(const k::Like<Vec> auto& a, const k::Like<Vec> auto& b) {
  return k::make<Vec>(a.x - b.x, a.y - b.y, a.z - b.z);
}
auto operator*(const auto& factor, const k::Like<Vec> auto& a) {
  return k::make<Vec>(factor * a.x, factor * a.y, factor * a.z);
}
auto square(const auto& a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

struct Atom {
  Vec position, velocity;
};
HETRA_STRUCT(Atom, position, velocity);

// A periodic cube, cut into cells that are no smaller than the range of the force.
struct Cube {
  double side;
  int cells;
};
HETRA_STRUCT(Cube, side, cells);

constexpr double density = 0.8442;
constexpr double temperature = 1.44;
constexpr double cutoff = 2.5;
constexpr double dt = 0.005;

auto cell_along(const auto& cube, const auto& x) {
  return k::min(k::cast<int>(x * cube.cells / cube.side), cube.cells - 1);
}

constexpr Vec face_centred[]{
    {0.25, 0.25, 0.25}, {0.75, 0.75, 0.25}, {0.75, 0.25, 0.75}, {0.25, 0.75, 0.75}};

constexpr auto place_atom = [](auto i, auto n, auto spacing, auto atoms) {
  const auto x = i / 4 % n, y = i / 4 / n % n, z = i / 4 / n / n;
  const auto corner = k::make<Vec>(1.0 * x, 1.0 * y, 1.0 * z);
  atoms[i].position = spacing * (corner + k::at(face_centred, i % 4));
  atoms[i].velocity =
      std::sqrt(temperature) *
      k::make<Vec>(k::random_normal(1, i, 0), k::random_normal(1, i, 1), k::random_normal(1, i, 2));
};

constexpr auto count_atom = [](auto i, auto cube, auto atoms, auto cells, auto counts) {
  const auto at = atoms[i].position;
  cells[i] = (cell_along(cube, at.z) * cube.cells + cell_along(cube, at.y)) * cube.cells +
             cell_along(cube, at.x);
  k::atomic_add(counts[cells[i]], 1);
};

// The atoms are sorted by cell, and those of cell c begin at starts[c].
constexpr auto find_force = [](auto i, auto cube, auto atoms, auto starts, auto forces,
                               auto energy) {
  const auto own = atoms[i].position;
  const auto n = cube.cells;
  const auto cx = cell_along(cube, own.x), cy = cell_along(cube, own.y),
             cz = cell_along(cube, own.z);
  // For a cell beyond the cube's face: its number inside, and where its image lies.
  const auto inside = [&](auto c) { return k::select(c < 0, c + n, k::select(c >= n, c - n, c)); };
  const auto shift = [&](auto c) {
    return k::select(c < 0, -cube.side, k::select(c >= n, cube.side, 0.0));
  };
  auto force = k::var(i, Vec{});
  auto potential = k::var(i, 0.0);
  k::loop(cz - 1, cz + 2, [&](auto z) {
    k::loop(cy - 1, cy + 2, [&](auto y) {
      k::loop(cx - 1, cx + 2, [&](auto x) {
        const auto cell = (inside(z) * n + inside(y)) * n + inside(x);
        const auto seen = own - k::make<Vec>(shift(x), shift(y), shift(z));
        k::loop(starts[cell], starts[cell + 1], [&](auto j) {
          const auto apart = seen - atoms[j].position;
          const auto r2 = square(apart);
          if (k::exit_if(k::any(r2 >= cutoff * cutoff, j == i))) return;
          const auto inverse2 = 1 / r2;
          const auto inverse6 = inverse2 * inverse2 * inverse2;
          force = force + 48 * inverse6 * (inverse6 - 0.5) * inverse2 * apart;
          potential += 2 * inverse6 * (inverse6 - 1);
        });
      });
    });
  });
  forces[i] = force;
  energy[0] += potential;
};

constexpr auto kick_atom = [](auto i, auto forces, auto atoms) {
  atoms[i].velocity = atoms[i].velocity + dt / 2 * forces[i];
};

constexpr auto drift_atom = [](auto i, auto cube, auto atoms) {
  const auto moved = atoms[i].position + dt * atoms[i].velocity;
  const auto wrap = [&](auto x) { return x - cube.side * k::floor(x / cube.side); };
  atoms[i].position = {wrap(moved.x), wrap(moved.y), wrap(moved.z)};
};

constexpr auto add_kinetic = [](auto i, auto atoms, auto energy) {
  energy[0] += square(atoms[i].velocity) / 2;
};

int main(int argc, char** argv) {
  Runtime rt{Config::from_args(argc, argv)};
  const int n = std::max(5, argc > 1 ? std::stoi(argv[1]) : 8);
  const int steps = std::max(1, argc > 2 ? std::stoi(argv[2]) : 50);
  const Index count = Index{4} * n * n * n;
  const double spacing = std::cbrt(4 / density);
  const Cube cube{n * spacing, static_cast<int>(n * spacing / cutoff)};

  const auto atoms = rt.buffer<Atom>(count).named("atoms");
  const auto forces = rt.buffer<Vec>(count).named("forces");
  const auto cells = rt.buffer<int>(count).named("cells");
  const auto starts =
      rt.buffer<int>(Index{cube.cells} * cube.cells * cube.cells + 1).named("starts");
  const auto energy = rt.buffer<double>(1).named("energy");

  const auto find_forces = [&] {
    rt.fill(starts, 0);
    rt.parallel_for(count, Kernel{"count", count_atom}, cube, in(atoms), out(cells), inout(starts));
    exclusive_scan(rt, starts, starts);
    sort_by_key(rt, cells, atoms);
    rt.fill(energy, 0);
    rt.parallel_for(count, Kernel{"force", find_force}, cube, in(atoms), in(starts), out(forces),
                    reduce(energy, plus));
  };
  const auto for_each_atom = [&] {
    return rt.host_view(in(energy))[0] / static_cast<double>(count);
  };
  const auto total_energy = [&] {
    rt.parallel_for(count, Kernel{"kinetic", add_kinetic}, in(atoms), reduce(energy, plus));
    return for_each_atom();
  };

  rt.parallel_for(count, Kernel{"place", place_atom}, n, spacing, out(atoms));
  find_forces();
  const double crystal = for_each_atom();
  const double before = total_energy();
  const double start = rt.seconds();
  constexpr Kernel kick{"kick", kick_atom};
  for (int step = 0; step < steps; ++step) {
    rt.parallel_for(count, kick, in(forces), inout(atoms));
    rt.parallel_for(count, Kernel{"drift", drift_atom}, cube, inout(atoms));
    find_forces();
    rt.parallel_for(count, kick, in(forces), inout(atoms));
  }
  const double after = total_energy();
  std::printf(
      "%.3f ms a step; for each atom, the crystal has %.6f, and the total goes from %.4f to %.4f\n",
      1e3 * (rt.seconds() - start) / steps, crystal, before, after);
  // The first is the lattice sum at this density and cutoff. Atoms that cross the cutoff change the
  // total a little.
  return std::abs(crystal + 6.773368) < 1e-6 && std::abs(after - before) < 0.03 ? 0 : 1;
}
