// What one rank of many spends on planning, with equal work for each, and the efficiency that would
// follow. The ranks are imagined, as with --as-rank.
#include <hetra/dense/solver.hpp>
#include <hetra/hetra.hpp>
#include <hetra/sparse/conjugate_gradient.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "../verdicts.hpp"
#include "amr/problems/standard_case.hpp"
#include "measure/sample.hpp"
#include "measure/statistics.hpp"

namespace hetra::bench {
namespace {

// The network of the projection.
constexpr double message_latency = 2e-6;
constexpr double network_bytes_per_second = 10e9;

// For one step, product, iteration or factorisation.
struct Planning {
  double seconds = 0;
  double messages = 0;  // that it receives
  double bytes = 0;
  double memory = 0;  // that the process has gained
  double tasks = 1;
};

double resident_bytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize();
}

// So that no case finds memory that an earlier one has touched.
Planning in_own_process(const std::function<Planning()>& plan) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw Error("there is no pipe to be had");
  std::fflush(stdout);
  if (fork() == 0) {
    const Planning found = plan();
    _exit(write(ends[1], &found, sizeof found) < 0 ? 1 : 0);
  }
  close(ends[1]);
  Planning found;
  const bool has_answered = read(ends[0], &found, sizeof found) == sizeof found;
  close(ends[0]);
  wait(nullptr);
  if (!has_answered) throw Error("a case has failed");
  return found;
}

class ImaginedRank {
 public:
  explicit ImaginedRank(RankOfJob role) : runtime({.cpus = 1, .as_rank = role}) {}

  // `submit` takes that many steps.
  Planning measure(int steps, const std::function<void()>& submit) {
    const measure::Sample sample = measure::typical(
        measure::samples_of(5, [&] { return measure::sample_of(runtime, submit); }));
    return {sample.seconds / steps, static_cast<double>(sample.received.count) / steps,
            static_cast<double>(sample.received.bytes) / steps,
            resident_bytes() - resident_before_};
  }

  template <int Rank>
  Buffer<double, Rank> in_blocks(const Extent<Rank>& extent) {
    const auto made = runtime.buffer<double>(extent);
    runtime.distribute(made, blocks(extent, runtime.ranks()));
    runtime.fill(made, 0);
    return made;
  }

 private:
  double resident_before_ = resident_bytes();

 public:
  Runtime runtime;
};

Planning stencil_loop(RankOfJob role) {
  static constexpr Kernel smooth{"smooth", [](auto i, auto j, auto u, auto v) {
                                   v(i, j) =
                                       (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) / 4;
                                 }};
  ImaginedRank rank(role);
  const Extent<2> grid{Index{1024} * role.ranks, 2048};
  auto u = rank.in_blocks(grid);
  auto v = rank.in_blocks(grid);
  return rank.measure(220, [&] {
    for (int step = 0; step < 220; ++step, std::swap(u, v))
      rank.runtime.parallel_for(Box<2>{{1, 1}, {grid[0] - 1, grid[1] - 1}}, smooth, in(u), out(v));
  });
}

// Five points on a strip of 32 x 32 cells for each rank. It has the rows of a rank and its
// neighbours.
sparse::Csr<double> strip_around(RankOfJob role) {
  constexpr int side = 32;
  sparse::Csr<double> csr{side * side * role.ranks, side * side * role.ranks};
  csr.first_row = side * side * std::max(role.rank - 1, 0);
  for (int row = csr.first_row; row < std::min(csr.rows, side * side * (role.rank + 2)); ++row) {
    for (const int column : {row - side, row - 1, row, row + 1, row + side}) {
      if (column < 0 || column >= csr.cols) continue;
      csr.columns.push_back(column);
      csr.values.push_back(column == row ? 4 : -1);
    }
    csr.starts.push_back(csr.entries());
  }
  return csr;
}

Planning sparse_loop(RankOfJob role, bool solves) {
  ImaginedRank rank(role);
  const sparse::Csr<double> csr = strip_around(role);
  const sparse::SparseMatrix<double> matrix(rank.runtime, csr);
  auto x = rank.in_blocks(Extent{csr.rows});
  auto y = rank.in_blocks(Extent{csr.rows});
  if (solves) {
    const sparse::ConjugateGradient<double> solver(matrix);
    return rank.measure(100, [&] { solver.solve(x, y, {0, 100}); });
  }
  return rank.measure(100, [&] {
    for (int step = 0; step < 100; ++step, std::swap(x, y)) matrix.multiply(x, y);
  });
}

constexpr Index cholesky_block = 512;

// Each rank has 64 tiles.
Index cholesky_tiles(int ranks) { return std::lround(8 * std::sqrt(ranks)); }

Planning cholesky(RankOfJob role) {
  ImaginedRank rank(role);
  const Index tiles = cholesky_tiles(role.ranks);
  const Extent<2> size{tiles * cholesky_block, tiles * cholesky_block};
  const Index across = Index{1} << std::ilogb(role.ranks) / 2;
  const Ownership<2> owners = block_cyclic(size, Extent{cholesky_block, cholesky_block},
                                           Extent{role.ranks / across, across});
  const dense::Matrix<double> a{rank.runtime.buffer<double>(size)};
  rank.runtime.distribute(a.columns, owners);
  const dense::Solver solver(rank.runtime, {cholesky_block, 32});
  Planning planning = rank.measure(1, [&] { solver.cholesky(a); });
  // A tile of the lower triangle has a task for its own panel, and one for each before it.
  planning.tasks = 0;
  for (const auto& [tile, owner] : owners) {
    if (owner == role.rank && tile.lo[1] >= tile.lo[0])
      planning.tasks += static_cast<double>(tile.lo[0]) / cholesky_block + 1;
  }
  return planning;
}

// Three levels, with 64 x 64 x 64 cells of the first for each rank, and new grids every other step.
Planning adaptive_step(RankOfJob role) {
  amr::Example given = amr::standard_case(3);
  const int doublings = std::ilogb(role.ranks);
  for (int d = 0; d < 3; ++d) given.settings.domain.n_cell[d] = Index{64} << (doublings + d) / 3;
  ImaginedRank rank(role);
  amr::Simulation simulation(rank.runtime, given.settings, given.physics());
  return rank.measure(4, [&] {
    for (int step = 0; step < 4; ++step) simulation.step();
  });
}

struct Case {
  const char* name;
  std::function<Planning(RankOfJob)> plan;
  double target;
  // For the projection: a rank's computing, and the time that it could not hide, other than
  // planning.
  std::function<double(int ranks)> work;
  std::function<double(int ranks, const Planning&)> waiting;
};

double transfer_seconds(double messages, double bytes) {
  return messages * message_latency + bytes / network_bytes_per_second;
}

// The sparse cases are projected for 80 x 80 x 80 points on each rank, whose planning is the same.
std::vector<Case> cases() {
  static constexpr double halo_bytes = 2.0 * 81 * 80 * sizeof(double);
  static constexpr double tile_seconds =
      2.0 * cholesky_block * cholesky_block * cholesky_block / 40e9;
  const auto measured = [](int /*ranks*/, const Planning& own) {
    return transfer_seconds(own.messages, own.bytes);
  };
  return {
      {"stencil step", stencil_loop, 1.5, [](int /*ranks*/) { return 2e-3; }, measured},
      {"SpMV", [](RankOfJob role) { return sparse_loop(role, false); }, 1.5,
       [](int /*ranks*/) { return 6e-3; },
       [](int /*ranks*/, const Planning& own) {
         return transfer_seconds(own.messages, halo_bytes);
       }},
      // Two sums go up a tree and down again.
      {"CG iteration", [](RankOfJob role) { return sparse_loop(role, true); }, 1.5,
       [](int /*ranks*/) { return 8.3e-3; },
       [](int ranks, const Planning& own) {
         return transfer_seconds(own.messages + 4 * std::log2(ranks), halo_bytes);
       }},
      // 21 updates for each cell of level 0, at 100 million a second. Its dt, tags and clusters
      // take 26 rounds over all ranks.
      {"AMR step", adaptive_step, 2, [](int /*ranks*/) { return 21.0 * 64 * 64 * 64 / 100e6; },
       [](int ranks, const Planning& own) {
         return transfer_seconds(own.messages + 26 * std::log2(ranks), own.bytes);
       }},
      // Beside its messages, it waits for the larger share of the work that the busiest rank has.
      {"Cholesky task", cholesky, 2,
       [](int ranks) { return std::pow(cholesky_tiles(ranks), 3) / 6 / ranks * tile_seconds; },
       [](int ranks, const Planning& own) {
         const double excess = own.tasks - std::pow(cholesky_tiles(ranks), 3) / 6 / ranks;
         return transfer_seconds(own.messages, own.bytes) + std::max(excess, 0.0) * tile_seconds;
       }}};
}

struct Figures {
  std::vector<double> seconds;  // for a task, in each round
  double memory = 0;
  double messages = 0;
  double tasks = 0;
  double efficiency = 1;  // in the last round
};

// Notes the worst of four ranks.
void add_round(Figures& figures, const Case& own, int ranks) {
  double& slowest = figures.seconds.emplace_back();
  figures.efficiency = 1;
  for (const int rank : {0, 1, ranks / 2, ranks - 1}) {
    const Planning found = in_own_process([&] { return own.plan({rank, ranks}); });
    slowest = std::max(slowest, found.seconds / found.tasks);
    figures.memory = std::max(figures.memory, found.memory);
    figures.messages = std::max(figures.messages, found.messages / found.tasks);
    figures.tasks = std::max(figures.tasks, found.tasks);
    const double step = own.work(ranks) + found.seconds + own.waiting(ranks, found);
    figures.efficiency = std::min(figures.efficiency, own.work(ranks) / step);
  }
}

void measure_scaling(const std::vector<std::string>& given, Verdicts& verdicts) {
  fmt::print("{:<16}{:>7}{:>10}{:>10}{:>10}{:>22}\n", "", "ranks", "us", "MB", "messages",
             "projected efficiency");
  for (const Case& own : cases()) {
    if (!given.empty() && !std::string_view(own.name).starts_with(given[0])) continue;
    std::map<int, Figures> all{{8, {}}, {64, {}}, {1024, {}}, {4096, {}}};
    // They take turns, so that a change in the machine's speed hits all.
    for (int round = 0; round < 5; ++round) {
      for (auto& [ranks, figures] : all) add_round(figures, own, ranks);
    }
    for (const auto& [ranks, figures] : all) {
      fmt::print("{:<16}{:>7}{:>10.1f}{:>10.1f}{:>10.2f}{:>22.2f}\n", own.name, ranks,
                 1e6 * measure::median(figures.seconds), figures.memory / 1e6, figures.messages,
                 figures.efficiency);
    }
    const Figures& few = all[8];
    const Figures& many = all[1024];
    fmt::print(
        "{:<16}{:>7}{:>10}{:>10}\n", "", "1024/8",
        verdicts.at_most(measure::median(many.seconds) / measure::median(few.seconds), own.target),
        verdicts.at_most(many.memory / many.tasks / (few.memory / few.tasks), own.target));
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::measure_scaling);
}
