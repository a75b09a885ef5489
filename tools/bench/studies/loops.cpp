#include "studies/loops.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "studies/stencils.hpp"

namespace hetra::studies {
namespace {

using namespace stencils;

constexpr auto divergence = [](auto u, auto v, auto i, auto j) {
  return u(i, j + 1) - u(i, j - 1) + v(i + 1, j) - v(i - 1, j);
};

constexpr Kernel pattern{"pattern", [](auto i, auto j, auto seed, auto a) {
                           a(i, j) = 1 + ((i * 37 + j * 11 + seed) % 101) * 0.001;
                         }};
constexpr Kernel end_wall{"end_wall",
                          [](auto j, auto to, auto from, auto a) { a(to, j) = a(from, j); }};
constexpr Kernel pressure{"pressure", [](auto i, auto j, auto density, auto energy, auto p) {
                            p(i, j) = 0.4 * density(i, j) * energy(i, j);
                          }};
constexpr Kernel time_step{"time_step", [](auto i, auto j, auto p, auto u, auto v, auto dt) {
                             dt[0] = k::min(dt[0],
                                            0.05 / (p(i, j) + k::abs(u(i, j)) + k::abs(v(i, j))));
                           }};
constexpr Kernel accelerate{"accelerate", [](auto i, auto j, auto dt, auto p, auto u, auto v) {
                              u(i, j) -= dt[0] * (p(i, j + 1) - p(i, j - 1));
                              v(i, j) -= dt[0] * (p(i + 1, j) - p(i - 1, j));
                            }};
constexpr Kernel compress{"compress", [](auto i, auto j, auto dt, auto u, auto v, auto a) {
                            a(i, j) -= dt[0] * a(i, j) * divergence(u, v, i, j);
                          }};
constexpr Kernel blend{"blend", [](auto i, auto j, auto part, auto from, auto to) {
                         to(i, j) += part * (from(i, j) - to(i, j));
                       }};
constexpr Kernel square{
    "square", [](auto i, auto j, auto from, auto to) { to(i, j) = from(i, j) * from(i, j); }};
constexpr Kernel distance{"distance", [](auto i, auto j, auto a, auto b, auto sum) {
                            sum[0] += (a(i, j) - b(i, j)) * (a(i, j) - b(i, j));
                          }};
constexpr Kernel coarsen{"coarsen", [](auto i, auto j, auto fine, auto coarse) {
                           coarse(i, j) = (fine(2 * i, 2 * j) + fine(2 * i + 1, 2 * j + 1)) / 2;
                         }};
constexpr Kernel refine{"refine", [](auto i, auto j, auto coarse, auto fine) {
                          fine(i, j) = (fine(i, j) + coarse(i / 2, j / 2)) / 2;
                        }};
constexpr Kernel transpose{"transpose",
                           [](auto i, auto j, auto from, auto to) { to(i, j) = from(j, i); }};

constexpr Kernel relax{"relax", [](auto i, auto half, auto colour, auto a) {
                         const auto j = 2 * half + (i + colour) % 2;
                         a(i, j) = mean_around(a, i, j);
                       }};
constexpr Kernel around{
    "around", [](auto i, auto j, auto n, auto from, auto to) {
      to(i, j) = (from((i + 1) % n, j) + from((i + n - 1) % n, j) + from(i, (j + 1) % n)) / 3;
    }};

}  // namespace

TimeLoop::TimeLoop(Runtime& runtime, std::string_view name, Index n)
    : rt_(runtime),
      n_(n),
      interior_{{1, 1}, {n - 1, n - 1}},
      reads_time_step_(name == "hydro"),
      scalar_(runtime.buffer<double>(1)) {
  struct Kind {
    void (TimeLoop::*step)();
    int grids;
  };
  constexpr std::array<Kind, names.size()> kinds{{{&TimeLoop::jacobi_step, 2},
                                                  {&TimeLoop::wave_step, 3},
                                                  {&TimeLoop::maxwell_step, 3},
                                                  {&TimeLoop::hydro_step, 5},
                                                  {&TimeLoop::hydro_step, 5},
                                                  {&TimeLoop::shrinking_step, 2},
                                                  {&TimeLoop::temporary_step, 2},
                                                  {&TimeLoop::residual_step, 2},
                                                  {&TimeLoop::multigrid_step, 2},
                                                  {&TimeLoop::transposed_step, 2},
                                                  {&TimeLoop::watched_step, 2},
                                                  {&TimeLoop::red_black_step, 1},
                                                  {&TimeLoop::v_cycle_step, 2},
                                                  {&TimeLoop::front_step, 2},
                                                  {&TimeLoop::collapse_step, 2},
                                                  {&TimeLoop::periodic_step, 2},
                                                  {&TimeLoop::wrapped_step, 2},
                                                  {&TimeLoop::species_step, 8}}};
  const auto place = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  if (place == names.size())
    throw UsageError(fmt::format("the loops are {}", fmt::join(names, ", ")));
  step_ = kinds[place].step;
  for (int grid = 0; grid < kinds[place].grids; ++grid) grids_.push_back(new_grid(n, grid));
  const Index coarsest = name == "v_cycle" ? 8 : name == "multigrid" ? n / 2 : n;
  for (Index side = (n + 1) / 2; side >= coarsest; side = (side + 1) / 2) {
    for (const int seed : {0, 1}) grids_.push_back(new_grid(side, seed));
  }
  if (name != "wrapped") return;
  memory_.assign(static_cast<std::size_t>(n * n), 1);
  grids_.push_back(rt_.wrap(memory_, Extent{n, n}));
}

TimeLoop::Grid TimeLoop::new_grid(Index n, int seed) {
  Grid grid = rt_.buffer<double>(Extent{n, n});
  if (rt_.ranks() > 1) rt_.distribute(grid, blocks(grid.extent(), rt_.ranks()));
  rt_.parallel_for(grid.extent(), pattern, Index{seed}, out(grid));
  return grid;
}

void TimeLoop::run(int steps) {
  for (const int end = steps_ + steps; steps_ < end; ++steps_) (this->*step_)();
}

std::vector<double> TimeLoop::result() {
  std::vector<double> values{total_};
  for (const Grid& grid : grids_) {
    const auto view = rt_.host_view(in(grid));
    values.insert(values.end(), view.data(), view.data() + grid.extent().size());
  }
  return values;
}

void TimeLoop::jacobi_step() {
  rt_.parallel_for(interior_, jacobi, in(grids_[0]), out(grids_[1]));
  std::swap(grids_[0], grids_[1]);
}

void TimeLoop::wave_step() {
  rt_.parallel_for(interior_, wave, in(grids_[2]), in(grids_[0]), inout(grids_[1]));
  rt_.parallel_for(1, source, n_ / 3, 0.001 * (steps_ % 7 - 3), inout(grids_[1]));
  rt_.parallel_for(n_, side_walls, n_, inout(grids_[1]));
  rt_.parallel_for(n_, end_wall, Index{0}, Index{1}, inout(grids_[1]));
  rt_.parallel_for(n_, end_wall, n_ - 1, n_ - 2, inout(grids_[1]));
  std::swap(grids_[0], grids_[1]);
}

void TimeLoop::maxwell_step() {
  rt_.parallel_for(interior_, curl_y, in(grids_[2]), inout(grids_[1]));
  rt_.parallel_for(interior_, curl_x, in(grids_[2]), inout(grids_[0]));
  rt_.parallel_for(interior_, curl_z, in(grids_[0]), in(grids_[1]), inout(grids_[2]));
}

void TimeLoop::hydro_step() {
  const Grid& p = grids_[2];
  const Grid& u = grids_[3];
  const Grid& v = grids_[4];
  rt_.parallel_for(p.extent(), pressure, in(grids_[0]), in(grids_[1]), out(p));
  rt_.fill(scalar_, 1e9);
  rt_.parallel_for(interior_, time_step, in(p), in(u), in(v), reduce(scalar_, minimum));
  if (reads_time_step_) total_ += rt_.host_view(in(scalar_))[0];
  rt_.parallel_for(interior_, accelerate, in(scalar_), in(p), inout(u), inout(v));
  for (const Grid& field : {grids_[0], grids_[1]})
    rt_.parallel_for(interior_, compress, in(scalar_), in(u), in(v), inout(field));
  for (const Grid& field : {grids_[0], grids_[1]}) {
    rt_.parallel_for(n_, side_walls, n_, inout(field));
    rt_.parallel_for(n_, end_walls, n_, inout(field));
  }
}

// No two steps have the same range.
void TimeLoop::shrinking_step() {
  const Index first = 1 + n_ * (steps_ % 400) / 800;
  const Box<2> rest{{first, first}, interior_.hi};
  rt_.parallel_for(rest, jacobi, in(grids_[0]), out(grids_[1]));
  rt_.parallel_for(rest, blend, 0.9, in(grids_[1]), inout(grids_[0]));
}

void TimeLoop::temporary_step() {
  const Grid squares = rt_.buffer<double>(Extent{n_, n_});
  if (rt_.ranks() > 1) rt_.distribute(squares, blocks(squares.extent(), rt_.ranks()));
  rt_.parallel_for(interior_, square, in(grids_[0]), out(squares));
  rt_.parallel_for(interior_, blend, -0.01, in(squares), inout(grids_[0]));
  jacobi_step();
}

void TimeLoop::residual_step() {
  jacobi_step();
  rt_.fill(scalar_, 0);
  rt_.parallel_for(interior_, distance, in(grids_[0]), in(grids_[1]), reduce(scalar_, plus));
  total_ += rt_.host_view(in(scalar_))[0];
}

void TimeLoop::multigrid_step() {
  const Box<2> coarse{{1, 1}, {n_ / 2 - 1, n_ / 2 - 1}};
  jacobi_step();
  rt_.parallel_for(coarse, coarsen, in(grids_[0]), out(grids_[2]));
  rt_.parallel_for(coarse, jacobi, in(grids_[2]), out(grids_[3]));
  rt_.parallel_for(interior_, refine, in(grids_[3]), inout(grids_[0]));
}

void TimeLoop::transposed_step() {
  rt_.parallel_for(interior_, jacobi, in(grids_[0]), out(grids_[1]));
  rt_.parallel_for(interior_, transpose, in(grids_[1]), out(grids_[0]));
}

// The host reads the whole grid after every fourth step.
void TimeLoop::watched_step() {
  jacobi_step();
  if (steps_ % 4 == 3) total_ += rt_.host_view(in(grids_[0]))(1, 1);
}

// Each launch reads beside what it writes, so it cannot be split.
void TimeLoop::red_black_step() {
  const Box<2> pairs{{1, 1}, {n_ - 1, n_ / 2 - 1}};
  for (const Index colour : {0, 1}) rt_.parallel_for(pairs, relax, colour, inout(grids_[0]));
}

// Each level has two grids.
void TimeLoop::v_cycle_step() {
  const auto inside = [&](std::size_t grid, Index margin) {
    const Index side = grids_[grid].extent()[0];
    return Box<2>{{1, 1}, {side - margin, side - margin}};
  };
  const auto smooth = [&](std::size_t grid) {
    rt_.parallel_for(inside(grid, 1), jacobi, in(grids_[grid]), out(grids_[grid + 1]));
    rt_.parallel_for(inside(grid, 1), jacobi, in(grids_[grid + 1]), out(grids_[grid]));
  };
  std::size_t grid = 0;
  for (; grid + 2 < grids_.size(); grid += 2) {
    smooth(grid);
    rt_.fill(grids_[grid + 2], 0);
    rt_.parallel_for(inside(grid + 2, 2), coarsen, in(grids_[grid]), out(grids_[grid + 2]));
  }
  for (smooth(grid); grid > 0; smooth(grid)) {
    grid -= 2;
    rt_.parallel_for(inside(grid, 1), refine, in(grids_[grid + 2]), inout(grids_[grid]));
  }
}

// It spreads from a corner, and covers the grid after 200 steps.
void TimeLoop::front_step() {
  const Index end = std::min(n_ - 1, 4 + n_ * steps_ / 200);
  rt_.parallel_for(Box<2>{{1, 1}, {end, end}}, jacobi, in(grids_[0]), out(grids_[1]));
  std::swap(grids_[0], grids_[1]);
}

// After a few steps, only a corner is left.
void TimeLoop::collapse_step() {
  const Index end = steps_ < 12 ? n_ - 1 : n_ / 6;
  rt_.parallel_for(Box<2>{{1, 1}, {end, end}}, jacobi, in(grids_[0]), out(grids_[1]));
  rt_.parallel_for(Box<2>{{1, 1}, {end, end}}, blend, 0.9, in(grids_[1]), inout(grids_[0]));
}

void TimeLoop::periodic_step() {
  rt_.parallel_for(grids_[0].extent(), around, n_, in(grids_[0]), out(grids_[1]));
  std::swap(grids_[0], grids_[1]);
}

// The program gets its own memory back after every step.
void TimeLoop::wrapped_step() {
  jacobi_step();
  rt_.parallel_for(interior_, blend, 0.5, in(grids_[0]), inout(grids_[2]));
  rt_.wait();
}

// A long step over many fields.
void TimeLoop::species_step() {
  for (std::size_t field = 1; field < grids_.size(); ++field) {
    rt_.parallel_for(interior_, jacobi, in(grids_[field]), out(grids_[0]));
    rt_.parallel_for(interior_, blend, 0.5, in(grids_[0]), inout(grids_[field]));
    rt_.parallel_for(n_, side_walls, n_, inout(grids_[field]));
  }
}

double seconds_for_each_step(const Config& config, std::string_view loop, Index n, int warm_up,
                             int steps) {
  Runtime runtime(config);
  TimeLoop state(runtime, loop, n);
  state.run(warm_up);
  runtime.wait();
  const double start = runtime.seconds();
  state.run(steps);
  runtime.wait();
  return (runtime.seconds() - start) / steps;
}

}  // namespace hetra::studies
