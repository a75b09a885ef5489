// The examples molecular_dynamics, lattice_boltzmann and monte_carlo_lookup, as they are built with
// the tests, beside the same methods in OpenMP. Each side reports its own time, without its set-up.
#include <hetra/k.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <numeric>

#include "measure/temporary_directory.hpp"
#include "race.hpp"

namespace hetra::bench {
namespace {

double example_milliseconds(const std::string& name, const std::string& arguments) {
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../examples" / name;
  // The name goes through the environment, so that the shell takes nothing in it for a command.
  setenv("EXAMPLE", program.c_str(), 1);
  std::unique_ptr<FILE, int (*)(FILE*)> output(
      popen(("\"$EXAMPLE\" --hetra-devices=cpu " + arguments).c_str(), "r"), pclose);
  std::array<char, 256> line{};
  if (!output || std::fgets(line.data(), line.size(), output.get()) == nullptr ||
      pclose(output.release()) != 0)
    throw std::runtime_error(program.string() + " failed");
  return std::stod(line.data());
}

// Keeps the compiler from leaving out what computes it.
volatile double result = 0;

using Vec = std::array<double, 3>;
struct Atom {
  Vec position, velocity;
};

class Crystal {
 public:
  explicit Crystal(int n) : side_(n * std::cbrt(4 / 0.8442)), atoms_(std::size_t{4} * n * n * n) {
    for (int i = 0; Atom & atom : atoms_) {
      const std::array corner{i / 4 % n, i / 4 / n % n, i / 4 / n / n};
      for (int d = 0; d < 3; ++d) {
        atom.position[d] = side_ / n * (corner[d] + (i % 4 == 0 || i % 4 == 3 - d ? 0.25 : 0.75));
        atom.velocity[d] = 1.2 * k::random_normal(1, i, d);
      }
      ++i;
    }
    find_forces();
  }

  void step() {
#pragma omp parallel for
    for (int i = 0; i < count_; ++i) {
      for (int d = 0; d < 3; ++d) {
        const double x =
            atoms_[i].position[d] + dt * (atoms_[i].velocity[d] += dt / 2 * forces_[i][d]);
        atoms_[i].position[d] = x - side_ * std::floor(x / side_);
      }
    }
    find_forces();
#pragma omp parallel for
    for (int i = 0; i < count_; ++i) {
      for (int d = 0; d < 3; ++d) atoms_[i].velocity[d] += dt / 2 * forces_[i][d];
    }
  }

 private:
  static constexpr double dt = 0.005;

  int cell_along(double x) const {
    return std::min(static_cast<int>(x * cells_ / side_), cells_ - 1);
  }

  void sort_by_cell() {
    std::ranges::fill(starts_, 0);
    for (int i = 0; i < count_; ++i) {
      const auto [x, y, z] = atoms_[i].position;
      ++starts_[keys_[i] = (cell_along(z) * cells_ + cell_along(y)) * cells_ + cell_along(x)];
    }
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    for (int i = count_ - 1; i >= 0; --i) sorted_[--starts_[keys_[i]]] = atoms_[i];
    atoms_.swap(sorted_);
  }

  void find_forces() {
    sort_by_cell();
    const int n = cells_;
    const auto inside = [n](int c) { return c < 0 ? c + n : c >= n ? c - n : c; };
    const auto shift = [n, side = side_](int c) { return c < 0 ? -side : c >= n ? side : 0; };
    const Atom* const atoms = atoms_.data();
    double energy = 0;
#pragma omp parallel for reduction(+ : energy)
    for (int i = 0; i < count_; ++i) {
      const Vec own = atoms[i].position;
      const std::array home{cell_along(own[0]), cell_along(own[1]), cell_along(own[2])};
      Vec force{};
      for (int near = 0; near < 27; ++near) {
        const int x = home[0] + near % 3 - 1, y = home[1] + near / 3 % 3 - 1,
                  z = home[2] + near / 9 - 1;
        const int cell = (inside(z) * n + inside(y)) * n + inside(x);
        const Vec seen{own[0] - shift(x), own[1] - shift(y), own[2] - shift(z)};
        for (int j = starts_[cell], end = starts_[cell + 1]; j < end; ++j) {
          const Vec& other = atoms[j].position;
          const Vec apart{seen[0] - other[0], seen[1] - other[1], seen[2] - other[2]};
          const double r2 = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
          if (r2 >= 2.5 * 2.5 || j == i) continue;
          const double inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
          for (int d = 0; d < 3; ++d)
            force[d] += 48 * inverse6 * (inverse6 - 0.5) * inverse2 * apart[d];
          energy += 2 * inverse6 * (inverse6 - 1);
        }
      }
      forces_[i] = force;
    }
    result = energy;
  }

  double side_;
  std::vector<Atom> atoms_;
  int count_ = static_cast<int>(atoms_.size());
  int cells_ = static_cast<int>(side_ / 2.5);
  std::vector<Atom> sorted_ = atoms_;
  std::vector<Vec> forces_ = std::vector<Vec>(atoms_.size());
  std::vector<int> keys_ = std::vector<int>(atoms_.size());
  std::vector<int> starts_ = std::vector<int>(cells_ * cells_ * cells_ + 1);
};

double dynamics_milliseconds(int n, int steps) {
  Crystal crystal(n);
  return 1e3 / steps * seconds([&] {
           for (int step = 0; step < steps; ++step) crystal.step();
         });
}

constexpr std::array<int, 9> cx{0, 1, 0, -1, 0, 1, -1, -1, 1};
constexpr std::array<int, 9> cy{0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr std::array<int, 9> opposite{0, 3, 4, 1, 2, 7, 8, 5, 6};
constexpr std::array<double, 9> weight{4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                                       1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};

// With `?:` in place of k::select, g++ leaves this scalar.
void cavity_step(Index n, double omega, const double* __restrict from, double* __restrict to) {
  const Index row = n + 2, plane = row * row;
#pragma omp parallel for
  for (Index y = 1; y <= n; ++y) {
#pragma GCC ivdep
    for (Index x = 1; x <= n; ++x) {
      std::array<double, 9> f{};
      double density = 0, u = 0, v = 0;
#pragma GCC unroll 9
      for (int q = 0; q < 9; ++q) {
        const Index sy = y - cy[q], sx = x - cx[q];
        const double bounced = from[opposite[q] * plane + y * row + x] +
                               k::select(sy > n, 0.6 * weight[q] * cx[q], 0.0);
        const double streamed = from[q * plane + sy * row + sx];
        f[q] = k::select(k::any(sy<1, sy> n, sx<1, sx> n), bounced, streamed);
        density += f[q];
        u += cx[q] * f[q];
        v += cy[q] * f[q];
      }
      u /= density;
      v /= density;
#pragma GCC unroll 9
      for (int q = 0; q < 9; ++q) {
        const double along = cx[q] * u + cy[q] * v;
        const double equilibrium =
            weight[q] * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
        to[q * plane + y * row + x] = f[q] + omega * (equilibrium - f[q]);
      }
    }
  }
}

double cavity_milliseconds(Index n, int steps) {
  std::vector<double> now;
  for (const double share : weight) now.insert(now.end(), (n + 2) * (n + 2), share);
  std::vector<double> next = now;
  const double omega = 1 / (0.003 * static_cast<double>(n) + 0.5);
  return 1e3 / steps * seconds([&] {
           for (int step = 0; step < steps; ++step, now.swap(next))
             cavity_step(n, omega, now.data(), next.data());
           result = now[now.size() / 2];
         });
}

double lookup_milliseconds(Index neutrons) {
  constexpr Index energies = 2000;
  constexpr std::array parts_in{34, 5, 4, 27, 21, 9};
  constexpr std::array chance_up_to{0.14, 0.2, 0.47, 0.6, 0.85, 1.0};
  std::vector<std::array<double, 6>> grid(68 * energies);
  for (Index at = 0; auto& point : grid) {
    point[5] =
        (static_cast<double>(at % energies) - 1 + 0.9 * k::random(1, at, 5)) / (energies - 2);
    for (int r = 0; r < 5; ++r) point[r] = (r + 1) * k::random(1, at, r);
    ++at;
  }
  std::array<std::pair<int, double>, std::size_t{6} * 34> parts;
  for (int at = 0; auto& part : parts) {
    part = {k::random_integer(2, at, 0, 0, 68), k::random(2, at, 1)};
    ++at;
  }
  return 1e3 * seconds([&] {
           Index tally[5]{};
#pragma omp parallel for reduction(+ : tally) schedule(dynamic, 500)
           for (Index i = 0; i < neutrons; ++i) {
             const double energy = k::random(42, i, 0), where = k::random(42, i, 1);
             int material = 0;
             while (where >= chance_up_to[material]) ++material;
             std::array<double, 5> total{};
             for (int p = 0; p < parts_in[material]; ++p) {
               const auto [nuclide, concentration] = parts[material * 34 + p];
               const auto* points = &grid[nuclide * energies];
               int low = 0, high = energies - 1;
               while (high - low > 1) {
                 const int middle = (low + high) >> 1;
                 const bool is_above = points[middle][5] > energy;
                 high = is_above ? middle : high;
                 low = is_above ? low : middle;
               }
               const double t = (energy - points[low][5]) / (points[high][5] - points[low][5]);
               for (int r = 0; r < 5; ++r)
                 total[r] += concentration * ((1 - t) * points[low][r] + t * points[high][r]);
             }
             std::inclusive_scan(total.begin(), total.end(), total.begin());
             const double drawn = k::random(42, i, 2) * total[4];
             ++tally[std::ranges::count_if(total, [&](double sum) { return drawn >= sum; })];
           }
           result = static_cast<double>(tally[0]);
         });
}

void compare(const std::string& name, const std::string& arguments,
             const std::function<double()>& by_hand) {
  const std::vector<std::function<double()>> rivals{
      [&] { return example_milliseconds(name, arguments); }, by_hand};
  const auto times = measure::take_turns(rivals, {5, 1});
  fmt::print("{:<20}{:<10} Hetra {:8.3f} ms, OpenMP {:8.3f} ms: {:.2f} of its time\n", name,
             arguments, median(times[0]), median(times[1]), median(times[0]) / median(times[1]));
}

}  // namespace
}  // namespace hetra::bench

int main() try {
  using namespace hetra::bench;
  const hetra::measure::TemporaryDirectory folder;  // for the picture
  std::filesystem::current_path(folder.path());
  compare("molecular_dynamics", "20 20", [] { return dynamics_milliseconds(20, 20); });
  compare("lattice_boltzmann", "128 2000", [] { return cavity_milliseconds(128, 2000); });
  compare("lattice_boltzmann", "1000 100", [] { return cavity_milliseconds(1000, 100); });
  compare("monte_carlo_lookup", "400000", [] { return lookup_milliseconds(400'000); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
