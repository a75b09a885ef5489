#include "runtime/support/random_steps.hpp"

#include <random>

namespace hetra::test {
namespace random_steps {
namespace {

using Number = std::int64_t;
using Grid = Buffer<Number, 2>;

constexpr Number prime = 1'000'003;

constexpr Kernel seed_grid{
    "seed", [](auto i, auto j, auto salt, auto a) { a(i, j) = (i * 31 + j * 17 + salt) % 101; }};
constexpr Kernel cross{
    "cross", [](auto i, auto j, auto from, auto to) {
      to(i, j) =
          (from(i - 1, j) + 2 * from(i + 1, j) + 3 * from(i, j - 1) + from(i, j + 1)) % prime;
    }};
constexpr Kernel lean{"lean", [](auto i, auto j, auto di, auto from, auto to) {
                        to(i, j) = (from(i + di, j) + 5 * to(i, j)) % prime;
                      }};
constexpr Kernel scaled{"scaled", [](auto i, auto j, auto by, auto from, auto to) {
                          to(i, j) = (by * from(i, j) + i) % prime;
                        }};
constexpr Kernel add_to{
    "add", [](auto i, auto j, auto from, auto to) { to(i, j) = (to(i, j) + from(i, j)) % prime; }};
constexpr Kernel from_below{"from below", [](auto i, auto j, auto from, auto to) {
                              to(i + 1, j) = (from(i + 1, j) + 7) % prime;
                            }};
constexpr Kernel if_odd{"if odd", [](auto i, auto j, auto from, auto to) {
                          k::when(from(i, j) % 2 == 1, [&] { to(i, j) = from(i, j); });
                        }};
constexpr Kernel transposed{"transpose",
                            [](auto i, auto j, auto from, auto to) { to(i, j) = from(j, i); }};
constexpr Kernel side_walls{"sides", [](auto i, auto last, auto a) {
                              a(i, 0) = a(i, last - 1);
                              a(i, last) = a(i, 1);
                            }};
constexpr Kernel end_wall{"end", [](auto j, auto to, auto from, auto a) { a(to, j) = a(from, j); }};
constexpr Kernel source{"source",
                        [](auto /*once*/, auto i, auto amount, auto a) { a(i, 5) += amount; }};
constexpr Kernel sum_grid{"sum",
                          [](auto i, auto j, auto a, auto total) { total[0] += a(i, j) % 13; }};
constexpr Kernel by_total{
    "by total", [](auto i, auto j, auto total, auto a) { a(i, j) = (a(i, j) + total[0]) % prime; }};

class Program {
 public:
  Program(Runtime& rt, std::uint64_t seed) : rt_(rt), random_(seed) {
    for (Number salt = 0; salt < 3; ++salt)
      rt.parallel_for(extent_, seed_grid, salt, out(grids_.emplace_back(new_grid())));
    rt.fill(total_, 0);
  }

  std::vector<Number> run(int steps) {
    std::uint64_t step_seed = random_();
    const bool swaps = below(random_, 2) == 0;
    for (Number step = 0; step < steps; ++step) {
      std::mt19937_64 random(step_seed);
      for (Index launches = 1 + below(random, 6); launches > 0; --launches) submit(random, step);
      if (swaps) std::swap(grids_[0], grids_[1]);
      const Index event = below(random_, 40);
      if (event == 0) step_seed = random_();
      if (event == 1) seen_.push_back(rt_.host_view(in(grids_[2]))(extent_[0] / 2, 3));
      if (event == 2) rt_.submit("task", [](auto a) { a(20, 3) += a(30, 5); }, inout(grids_[0]));
      if (event == 3) fail_in_the_middle();
    }
    rt_.wait();
    for (const Grid& grid : grids_)
      std::ranges::copy(rt_.host_view(in(grid)), std::back_inserter(seen_));
    seen_.push_back(rt_.host_view(in(total_))[0]);
    return seen_;
  }

 private:
  static Index below(std::mt19937_64& random, Index limit) {
    return static_cast<Index>(random() % static_cast<std::uint64_t>(limit));
  }

  Grid new_grid() {
    Grid grid = rt_.buffer<Number>(extent_);
    const Index ranks = rt_.ranks();
    if (ranks == 1) return grid;
    // In rows, in squares, or with each buffer's boundaries somewhere else.
    const Index rows = layout_ == 1 && ranks == 4 ? 2 : ranks;
    const Index shift = layout_ == 2 ? std::ssize(grids_) : 0;
    const Extent tile{extent_[0] / rows + 1 + shift, extent_[1] / (ranks / rows) + 1};
    rt_.distribute(grid, block_cyclic(extent_, tile, Extent{rows, ranks / rows}));
    return grid;
  }

  // The launches around it that do not read what it was to write must still run.
  void fail_in_the_middle() {
    const Grid spoilt = new_grid();
    rt_.fill(spoilt, 1);
    rt_.submit("failing", [](auto /*a*/) { throw std::runtime_error("it fails"); }, inout(spoilt));
    rt_.parallel_for(extent_, add_to, in(grids_[0]), inout(spoilt));
    rt_.parallel_for(extent_, add_to, in(grids_[0]), inout(grids_[1]));
    try {
      rt_.wait();
    } catch (const std::exception&) {
      seen_.push_back(-1);
    }
  }

  void submit(std::mt19937_64& random, Number step) {
    const auto first = static_cast<std::size_t>(below(random, 3));
    const Grid& a = grids_[first];
    const Grid& b = grids_[(first + 1 + static_cast<std::size_t>(below(random, 2))) % 3];
    const Index rim = 2 + below(random, 2);
    const Box<2> box{{rim, rim}, {extent_[0] - rim, extent_[1] - rim}};
    const Index offset = below(random, 5) - 2;
    switch (below(random, 16)) {
      case 0:
        return void(rt_.parallel_for(extent_[0], side_walls, extent_[1] - 1, inout(a)));
      case 1:
        return void(rt_.parallel_for(extent_[1], end_wall, Index{0},
                                     offset > 0 ? extent_[0] - 2 : 1, inout(a)));
      case 2:
        return void(rt_.parallel_for(1, source, extent_[0] / 2 + offset, step, inout(a)));
      case 3:
        return void(rt_.parallel_for(box, lean, offset, in(a), inout(b)));
      case 4:
        return void(rt_.parallel_for(extent_, scaled, step % 3 + 2, in(a), out(b)));
      case 5:
        return void(rt_.parallel_for(box, scaled, step, in(a), out(b)));
      case 6:
        return void(rt_.parallel_for(box, add_to, in(a), inout(b)));
      case 7:
        return void(rt_.parallel_for(box, from_below, in(a), out(b)));
      case 8:
        return void(rt_.parallel_for(box, if_odd, in(a), out(b)));
      case 9:
        return void(rt_.parallel_for(Extent{extent_[1], extent_[1]}, transposed, in(a), out(b)));
      case 10: {
        const Box<2> moved{{box.lo[0] + offset, box.lo[1]}, {box.hi[0] + offset, box.hi[1]}};
        return void(
            rt_.parallel_for(box.extent(), add_to, in(a.slice(moved)), inout(b.slice(box))));
      }
      case 11:
        rt_.fill(total_, step);
        rt_.parallel_for(box, sum_grid, in(a), reduce(total_, plus));
        return void(rt_.parallel_for(box, by_total, in(total_), inout(b)));
      case 12: {
        const Grid temporary = new_grid();
        rt_.parallel_for(extent_, scaled, step, in(a), out(temporary));
        return void(
            rt_.parallel_for(box, lean, std::max<Index>(offset, 0), in(temporary), inout(b)));
      }
      case 13: {
        const Grid temporary = new_grid();
        rt_.parallel_for(box, cross, in(a), out(temporary));
        return void(rt_.parallel_for(box, add_to, in(temporary), inout(b)));
      }
      default:
        return void(rt_.parallel_for(box, cross, in(a), out(b)));
    }
  }

  Runtime& rt_;
  std::mt19937_64 random_;
  Extent<2> extent_{64 + below(random_, 70), 16 + below(random_, 16)};
  Index layout_ = below(random_, 3);
  std::vector<Grid> grids_;
  Buffer<Number> total_ = rt_.buffer<Number>(1);
  std::vector<Number> seen_;
};

}  // namespace
}  // namespace random_steps

std::vector<std::int64_t> run_random_steps(Runtime& runtime, std::uint64_t seed, int steps) {
  return random_steps::Program(runtime, seed).run(steps);
}

}  // namespace hetra::test
