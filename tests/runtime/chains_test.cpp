// Chains of launches that run tile by tile give the bits that they give one after another.
#include <hetra/hetra.hpp>

#include <cstring>
#include <random>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/random_program.hpp"
#include "support/trace_file.hpp"
#include "tiling/advisor.hpp"

namespace hetra::test {
namespace chains {
namespace {

constexpr Kernel seed_grid{"seed", [](auto i, auto j, auto salt, auto a) {
                             a(i, j) = k::cast<double>((i * 31 + j * 17 + salt) % 101) / 7;
                           }};
constexpr Kernel lean{"lean", [](auto i, auto j, auto di, auto dj, auto from, auto to) {
                        to(i, j) =
                            0.5 * from(i + di, j + dj) + 0.25 * from(i, j) + 0.125 * to(i, j);
                      }};
constexpr Kernel relax{
    "relax", [](auto i, auto j, auto from, auto to) {
      to(i, j) = (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1)) / 4;
    }};
constexpr Kernel clamped{"clamped", [](auto i, auto j, auto last, auto from, auto to) {
                           to(i, j) =
                               (from(k::max(i - 1, 0), j) + from(k::min(i + 1, last), j)) / 2;
                         }};
constexpr Kernel copy_grid{"copy",
                           [](auto i, auto j, auto from, auto to) { to(i, j) = from(i, j) + 1; }};
constexpr Kernel transposed{"transpose",
                            [](auto i, auto j, auto from, auto to) { to(i, j) = from(j, i); }};
constexpr Kernel coarsen{
    "coarsen", [](auto i, auto j, auto from, auto to) { to(i, j) = from(2 * i, 2 * j + 1); }};
constexpr Kernel mirrored{
    "mirror", [](auto i, auto j, auto last, auto from, auto to) { to(i, j) = from(i, last - j); }};
constexpr Kernel looked_up{"look_up", [](auto i, auto j, auto table, auto a) {
                             a(i, j) = table(k::cast<Index>(k::fmod(k::abs(a(i, j)), 20.0)), j);
                           }};
constexpr Kernel two_rows{"rows", [](auto j, auto last, auto a) {
                            a(0, j) = a(1, j);
                            a(last, j) = a(last - 1, j);
                          }};
constexpr Kernel periodic{"periodic", [](auto i, auto last, auto a) {
                            a(i, 0) = a(i, last - 1);
                            a(i, last) = a(i, 1);
                          }};
constexpr Kernel source{"source", [](auto /*once*/, auto i, auto j, auto a) { a(i, j) += 3; }};
constexpr Kernel sum_grid{"sum",
                          [](auto i, auto j, auto a, auto total) { total[0] += a(i, j) / 1000; }};
constexpr Kernel peak{"peak",
                      [](auto i, auto j, auto a, auto top) { top[0] = k::max(top[0], a(i, j)); }};
constexpr Kernel by_scalar{"scale",
                           [](auto i, auto j, auto s, auto a) { a(i, j) += k::fmod(s[0], 1.0); }};

Config always_tiled(std::size_t bytes) { return {.tile_bytes = bytes}; }

// Launches that are submitted while it lives collect in the graph, as behind a long one.
template <class Buffers>
auto hold(Runtime& rt, const Buffers& buffers) {
  std::vector<decltype(rt.host_view(inout(buffers[0])))> views;
  views.reserve(buffers.size());
  for (const auto& buffer : buffers) views.push_back(rt.host_view(inout(buffer)));
  return views;
}

class RandomLoop {
 public:
  RandomLoop(Runtime& rt, std::uint64_t seed) : rt_(rt), random_(seed) {
    for (int i = 0; i < 3; ++i) {
      grids_.push_back(rt.buffer<double>(extent_));
      rt.parallel_for(extent_, seed_grid, i, out(grids_.back()));
    }
    rt.fill(scalars_, 0);
  }

  // All that a program could see: values, and which launches failed.
  std::vector<double> run() {
    std::vector<double> seen;
    for (int round = 0; round < 3; ++round) {
      std::vector<Future<>> futures;
      {
        auto grids = hold(rt_, grids_);
        const auto scalars = rt_.host_view(inout(scalars_));
        const Index rare = below(3);
        may_fail_ = below(3) == 0;
        for (Index step = below(40); step >= 0; --step) futures.push_back(submit(rare));
        if (may_fail_ && below(2) == 0)
          futures[static_cast<std::size_t>(below(std::ssize(futures)))].cancel();
      }
      for (Future<>& future : futures | std::views::reverse)
        seen.push_back(fails([&] { future.get(); }));
      seen.push_back(fails([&] { rt_.wait(); }));
      for (const auto& grid : grids_)
        std::ranges::copy(rt_.host_view(in(grid)), std::back_inserter(seen));
      std::ranges::copy(rt_.host_view(in(scalars_)), std::back_inserter(seen));
    }
    return seen;
  }

 private:
  Index below(Index limit) {
    return static_cast<Index>(random_() % static_cast<std::uint64_t>(limit));
  }

  static double fails(const std::function<void()>& call) {
    try {
      call();
      return 0;
    } catch (const std::exception&) {
      return 1;
    }
  }

  Box<2> interior() {
    const Index most = below(4) == 0 ? 20 : 1;
    Box<2> box;
    for (int d = 0; d < 2; ++d) {
      box.lo[d] = 3 + below(most);
      box.hi[d] = extent_[d] - 3 - below(most);
    }
    return box;
  }

  // `rare` is how often something comes that ends a chain.
  Future<> submit(Index rare) {
    const auto first = static_cast<std::size_t>(below(3));
    const auto& a = grids_[first];
    const auto& b = grids_[(first + 1 + static_cast<std::size_t>(below(2))) % 3];
    if (below(12) < rare) return submit_barrier(a, b);
    const Index rows = extent_[0];
    const Index columns = extent_[1];
    const Box<2> box = interior();
    const Index x = below(7) - 3;
    const Index y = below(7) - 3;
    const Index kind = below(14);
    // Reductions run in any order, so it would be open which of them a failed one makes skip.
    if (may_fail_ && (kind == 6 || kind == 7)) rt_.fill(scalars_, 0);
    switch (kind) {
      case 0:
        return rt_.parallel_for(columns, two_rows, rows - 1, inout(a));
      case 1:
        return rt_.parallel_for(rows, periodic, columns - 1, inout(a));
      case 2:
        return rt_.parallel_for(1, source, box.lo[0], box.hi[1], inout(a));
      case 3:
        return rt_.parallel_for(extent_, clamped, rows - 1, in(a), out(b));
      case 4: {
        const Box<2> moved{{box.lo[0] + x, box.lo[1] + y}, {box.hi[0] + x, box.hi[1] + y}};
        return rt_.parallel_for(box.extent(), copy_grid, in(a.slice(moved)), out(b.slice(box)));
      }
      case 5: {
        const auto left = a.slice(Box<2>{{0, 0}, {rows, 9}});
        return rt_.parallel_for(left.extent(), copy_grid, in(a.slice(Box<2>{{0, 9}, {rows, 18}})),
                                out(left));
      }
      case 6:
        return rt_.parallel_for(box, sum_grid, in(a), reduce(scalars_.slice(0, 1), plus));
      case 7:
        return rt_.parallel_for(box, peak, in(a),
                                reduce(scalars_.slice(y > 1 ? 0 : 1, y > 1 ? 1 : 2), maximum));
      case 8:
        return rt_.fill(scalars_.slice(0, 1), 0.5);
      case 9:
        return rt_.parallel_for(box, relax, in(a), out(b));
      default:
        return rt_.parallel_for(box, lean, x, y, in(a), inout(b));
    }
  }

  Future<> submit_barrier(const Buffer<double, 2>& a, const Buffer<double, 2>& b) {
    const Index side = std::min(extent_[0], extent_[1]);
    switch (below(7)) {
      case 0:
        return rt_.parallel_for(Extent{side, side}, transposed, in(a), out(b));
      case 1:
        return rt_.parallel_for(Extent{side / 2, side / 2}, coarsen, in(a), out(b));
      case 2:
        return rt_.parallel_for(extent_, mirrored, extent_[1] - 1, in(a), out(b));
      case 3:
        return rt_.parallel_for(extent_, looked_up, in(a), inout(b));
      case 4:
        return rt_.parallel_for(extent_, by_scalar, in(scalars_.slice(0, 1)), inout(a));
      default:
        return rt_.submit(
            "task",
            [throws = may_fail_ && below(2) == 0](auto grid) {
              if (throws) throw std::runtime_error("it fails");
              grid(20, 20) += grid(30, 5);
            },
            inout(a));
    }
  }

  Runtime& rt_;
  std::mt19937_64 random_;
  bool may_fail_ = false;
  Extent<2> extent_{60 + below(90), 60 + below(90)};
  std::vector<Buffer<double, 2>> grids_;
  Buffer<double> scalars_ = rt_.buffer<double>(2);
};

bool have_same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

TEST_CASE("random chains give the same bits and failures with and without tiling") {
  Runtime plain = runtime_with(2, 0, {.tiling = false});
  for (std::uint64_t seed = 1; seed <= seeds(30); ++seed) {
    CAPTURE(seed);
    Runtime tiled = runtime_with(static_cast<int>(1 + seed % 4), 0,
                                 always_tiled(std::size_t{8} << (10 + seed % 5)));
    REQUIRE(have_same_bits(RandomLoop(tiled, seed).run(), RandomLoop(plain, seed).run()));
  }
}

TEST_CASE("random chains beside GPUs give the same values and failures as without tiling") {
  const auto run = [](Config config, std::uint64_t seed) {
    // What can be split stays on the CPU. The scheduler sends some of the rest to the GPU.
    config.split = "static:1,0";
    config.scheduler = "eager";
    Runtime rt(config, fake_machine(2, 1, seed));
    return RandomLoop(rt, seed).run();
  };
  for (std::uint64_t seed = 1; seed <= seeds(20); ++seed) {
    CAPTURE(seed);
    const std::vector<double> tiled = run(always_tiled(std::size_t{8} << (10 + seed % 5)), seed);
    REQUIRE(std::ranges::equal(tiled, run({.tiling = false}, seed), [](double a, double b) {
      return std::abs(a - b) <= 1e-9 * std::abs(b);
    }));
  }
}

struct Recorded {
  std::vector<double> values;
  std::vector<Json> chains;
};

// Runs `steps` on two grids, with and without tiling.
template <int Rank>
Recorded compare(const Extent<Rank>& extent, const auto& steps) {
  const TraceFile file;
  std::array<std::vector<double>, 2> values;
  for (const bool is_tiled : {false, true}) {
    Runtime rt = runtime_with(
        2, 0, is_tiled ? file.added_to(always_tiled(64 << 10)) : Config{.tiling = false});
    const std::array grids{rt.buffer<double>(extent), rt.buffer<double>(extent)};
    {
      auto views = hold(rt, grids);
      for (int next = 0; auto& view : views) {
        for (double& value : view) value = (next = (next * 37 + 11) % 1009) / 7.0;
      }
      steps(rt, grids[0], grids[1]);
    }
    rt.wait();
    for (const auto& grid : grids)
      std::ranges::copy(rt.host_view(in(grid)), std::back_inserter(values[is_tiled ? 1 : 0]));
  }
  CHECK(have_same_bits(values[0], values[1]));
  const RecordedTrace trace = file.read();
  CHECK(trace.events("chunk").size() + trace.events("task").size() > 0);
  Recorded recorded{values[1]};
  for (const Json& event : trace.events("chain")) recorded.chains.push_back(event["args"]);
  return recorded;
}

constexpr Index side = 160;
constexpr Box<2> inside{{1, 1}, {side - 1, side - 1}};

TEST_CASE("a loop that stays on the CPU is tiled, though its data comes from a GPU") {
  const auto run = [](Config config) {
    config.split = "static:1,0";
    Runtime rt = runtime_with(2, 1, config);
    std::array grids{rt.buffer<double>(Extent{side, side}), rt.buffer<double>(Extent{side, side})};
    const auto top = rt.buffer<double>(1);
    for (int round = 0; round < 3; ++round) {
      for (const auto& grid : grids)
        rt.parallel_for(grid.extent(), seed_grid, round, out(grid), on("cuda"));
      rt.wait();
      const auto held = rt.host_view(inout(grids[0].slice(Box<2>{{0, 0}, {1, 1}})));
      for (int step = 0; step < 20; ++step, std::swap(grids[0], grids[1])) {
        rt.parallel_for(inside, relax, in(grids[0]), out(grids[1]));
        rt.fill(top, 0);
        rt.parallel_for(inside, peak, in(grids[1]), reduce(top, maximum));
      }
    }
    rt.parallel_for(inside, by_scalar, in(top), inout(grids[0]), on("cuda"));
    const auto view = rt.host_view(in(grids[0]));
    return std::vector<double>(view.begin(), view.end());
  };
  const TraceFile file;
  CHECK(have_same_bits(run(file.added_to(always_tiled(64 << 10))), run({.tiling = false})));
  std::size_t chained = 0;
  for (const Json& event : file.read().events("chain")) chained += event["args"]["tasks"].size();
  CHECK(chained >= 40);
}

TEST_CASE("walls, sources, clamps and reductions that nobody reads do not end a chain") {
  const Recorded recorded = compare(Extent{side, side}, [](Runtime& rt, auto a, auto b) {
    const auto total = rt.buffer<double>(1);
    for (int step = 0; step < 3; ++step) {
      rt.parallel_for(inside, relax, in(a), out(b));
      rt.parallel_for(side, two_rows, side - 1, inout(b));
      rt.parallel_for(side, periodic, side - 1, inout(b));
      rt.parallel_for(1, source, side / 2, side / 2, inout(b));
      rt.parallel_for(a.extent(), clamped, side - 1, in(b), out(a));
      rt.parallel_for(inside, peak, in(a), reduce(total, maximum));
      rt.fill(total, 0);
    }
  });
  REQUIRE(recorded.chains.size() == 1);
  CHECK(recorded.chains[0]["tasks"].size() == 18);
  CHECK(recorded.chains[0]["ended_by"] == "the last launch submitted so far");
}

TEST_CASE("the trace says what ended a chain") {
  const auto end_by = [](const auto& between) {
    const Recorded recorded = compare(Extent{side, side}, [&](Runtime& rt, auto a, auto b) {
      rt.parallel_for(inside, relax, in(a), out(b));
      rt.parallel_for(inside, relax, in(b), out(a));
      between(rt, a, b);
      rt.parallel_for(inside, relax, in(b), out(a));
    });
    REQUIRE_FALSE(recorded.chains.empty());
    return recorded.chains[0]["ended_by"].get<std::string>();
  };
  CHECK(end_by([](Runtime& rt, auto a, auto /*b*/) { rt.submit("t", [](auto) {}, inout(a)); }) ==
        "a task");
  CHECK(end_by([](Runtime& rt, auto a, auto b) {
          rt.parallel_for(a.extent(), transposed, in(a), out(b));
        }) == "a launch that needs distant data");
  CHECK(end_by([](Runtime& rt, auto a, auto b) {
          const auto top = rt.buffer<double>(1);
          rt.parallel_for(inside, peak, in(a), reduce(top, maximum));
          rt.parallel_for(inside, by_scalar, in(top), inout(b));
        }) == "a launch that reads a reduction");
}

TEST_CASE("chains in one and three dimensions are tiled, and a repeated one reuses its plan") {
  constexpr Index length = 20'000;
  const Kernel along{"along",
                     [](auto i, auto from, auto to) { to[i] = (from[i - 1] + from[i + 2]) / 2; }};
  const Recorded line = compare(Extent<1>{length}, [&](Runtime& rt, auto a, auto b) {
    for (int step = 0; step < 400; ++step, std::swap(a, b))
      rt.parallel_for(Box<1>{1, length - 2}, along, in(a), out(b));
  });
  REQUIRE(line.chains.size() > 2);
  CHECK(line.chains[0]["replayed"] == false);
  CHECK(line.chains[1]["replayed"] == true);

  const Kernel heat{"heat", [](auto i, auto j, auto l, auto from, auto to) {
                      to(i, j, l) =
                          (from(i - 1, j, l) + from(i, j + 1, l) + from(i + 1, j - 1, l - 1)) / 3;
                    }};
  const Recorded cube = compare(Extent{40, 48, 32}, [&](Runtime& rt, auto a, auto b) {
    for (int step = 0; step < 12; ++step, std::swap(a, b))
      rt.parallel_for(Box<3>{{1, 1, 1}, {39, 47, 31}}, heat, in(a), out(b));
  });
  REQUIRE_FALSE(cube.chains.empty());
  CHECK(cube.chains[0]["tasks"].size() >= 4);
}

TEST_CASE("a kernel that throws in a chain fails the launches that read it, and no others") {
  Runtime rt = runtime_with(2, 0, always_tiled(64 << 10));
  const Kernel throwing{"throwing", [](auto i, auto j, auto from, auto to) {
                          if constexpr (std::is_integral_v<decltype(i)>) {
                            if (i == side / 2) throw std::runtime_error("in the middle");
                          }
                          to(i, j) = from(i, j);
                        }};
  std::vector<Buffer<double, 2>> grids;
  for (int i = 0; i < 4; ++i) rt.fill(grids.emplace_back(rt.buffer<double>(Extent{side, side})), 1);
  auto views = hold(rt, grids);
  const Extent all = grids[0].extent();
  rt.parallel_for(all, copy_grid, in(grids[0]), out(grids[1]));
  rt.parallel_for(all, throwing, in(grids[1]), out(grids[2]));
  auto reader = rt.parallel_for(all, copy_grid, in(grids[2]), out(grids[3]));
  auto other = rt.parallel_for(all, copy_grid, in(grids[1]), out(grids[0]));
  views.clear();
  CHECK_NOTHROW(other.get());
  CHECK_THROWS_WITH(reader.get(), contains("in the middle"));
  CHECK_THROWS_WITH(rt.wait(), contains("in the middle"));
  CHECK(std::ranges::count(rt.host_view(in(grids[0])), 3.0) == all.size());
}

TEST_CASE("by default, a large loop is timed and then tiled, and each launch keeps its own time") {
  const TraceFile file;
  // It must not fit in the last cache, but it need not be touched.
  constexpr Index n = 200;
  const Extent extent{n + static_cast<Index>(detail::last_cache_bytes(1)) / n / 8, n};
  constexpr int steps = 12;
  {
    Runtime rt = runtime_with(1, 0, file.added_to());
    std::array grids{rt.buffer<double>(extent), rt.buffer<double>(extent)};
    const Kernel slow{
        "slow", [](auto i, auto j, auto from, auto to) { to(i, j) = k::tanh(from(i, j) + 1); }};
    auto views = hold(rt, grids);
    std::fill_n(views[0].data(), n * n, 0);
    for (int step = 0; step < steps; ++step, std::swap(grids[0], grids[1]))
      rt.parallel_for(Extent{n, n}, slow, in(grids[0]), out(grids[1]));
    views.clear();
    rt.wait();
  }
  const RecordedTrace trace = file.read();
  CHECK_FALSE(trace.events("chain").empty());
  std::set<std::uint64_t> with_time;
  for (const char* category : {"chunk", "task"}) {
    for (const Json& event : trace.events(category, "slow"))
      with_time.insert(event["args"]["id"].get<std::uint64_t>());
  }
  CHECK(with_time.size() == steps);
}

}  // namespace
}  // namespace chains
}  // namespace hetra::test
