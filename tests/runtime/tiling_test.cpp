// Tilings of imaginary chains, and what the advisor learns from imaginary times.
#include "tiling/tiling.hpp"

#include <random>

#include "support/catch.hpp"
#include "support/random_program.hpp"
#include "tiling/advisor.hpp"
#include "workers/chain_history.hpp"

namespace hetra::test {
namespace tiling {
namespace {

using namespace detail;

void for_each_point(const Box3& box, const auto& visit) {
  for (Index i = box.lo[0]; i < box.hi[0]; ++i) {
    for (Index j = box.lo[1]; j < box.hi[1]; ++j) {
      for (Index l = box.lo[2]; l < box.hi[2]; ++l) visit(Extent3{i, j, l});
    }
  }
}

Box3 touched(const StencilAccess& access, const Extent3& at) {
  Extent3 moved;
  for (int e = 0; e < 3; ++e) {
    for (int d = 0; d < 3; ++d) moved[e] += access.factors[static_cast<std::size_t>(e)][d] * at[d];
  }
  return intersection(shifted(access.offsets, moved), access.box);
}

// Each launch writes one buffer, and reads the other two: mostly nearby, but also anywhere.
Chain random_chain(std::mt19937_64& random, const Extent3& grid) {
  const auto below = [&](Index limit) {
    return static_cast<Index>(random() % static_cast<std::uint64_t>(limit));
  };
  Chain chain{.element_sizes = {8, 8, 8}};
  for (Index l = 2 + below(8); l > 0; --l) {
    ChainLaunch& launch = chain.launches.emplace_back(ChainLaunch{{{}, grid}, 3});
    for (int d = 0; d < 3; ++d) {
      if (below(6) == 0) launch.range.lo[d] = below(grid[d]);
      if (below(6) == 0) launch.range.hi[d] = launch.range.lo[d] + 1;
    }
    if (below(8) == 0)
      launch.piece_starts = {launch.range.lo[0], (launch.range.lo[0] + launch.range.hi[0]) / 2,
                             launch.range.hi[0]};
    const Index written = below(3);
    for (Index array = 0; array < 3; ++array) {
      StencilAccess access{
          static_cast<std::size_t>(array),     array == written, launch.range, {{}, grid},
          {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {{}, {1, 1, 1}}};
      for (int e = 0; e < 3 && !access.writes; ++e) {
        Extent3& factors = access.factors[static_cast<std::size_t>(e)];
        if (below(16) == 0) factors[below(2) == 0 ? e : static_cast<int>(below(3))] = below(4) - 1;
        access.offsets.lo[e] = factors[e] <= 0 ? below(grid[e]) : below(3) - 2;
        access.offsets.hi[e] = access.offsets.lo[e] + 1 + below(3);
      }
      launch.accesses.push_back(access);
    }
  }
  return chain;
}

struct Moment {
  std::size_t phase = 0;
  std::size_t block = 0;
  int call = -1;

  bool is_surely_before(const Moment& other) const {
    return phase < other.phase ||
           (phase == other.phase && block == other.block && call < other.call);
  }
};

// For each launch and point of the grid, when it runs. No point may run twice.
std::vector<std::vector<Moment>> moments_of(const Tiling& tiling, const Extent3& grid) {
  std::vector moments(tiling.launches(),
                      std::vector<Moment>(static_cast<std::size_t>(grid.size())));
  int calls = 0;
  int repeats = 0;
  for (std::size_t phase = 0; phase < tiling.phases(); ++phase) {
    for (std::size_t block = 0; block < tiling.blocks(phase); ++block) {
      tiling.run(phase, block, [&](std::size_t launch, const Box3& box) {
        ++calls;
        for_each_point(box, [&](const Extent3& at) {
          Moment& moment =
              moments[launch][static_cast<std::size_t>(offset_of(at, dense_strides(grid)))];
          repeats += std::exchange(moment, {phase, block, calls}).call >= 0 ? 1 : 0;
        });
      });
    }
  }
  CHECK(repeats == 0);
  return moments;
}

// Goes through the chain in program order, and counts what the tiling would do too early or never.
int count_faults(const Chain& chain, const Tiling& tiling, const Extent3& grid) {
  const auto moments = moments_of(tiling, grid);
  const auto place = [&](const Extent3& at) {
    return static_cast<std::size_t>(offset_of(at, dense_strides(grid)));
  };
  struct Element {
    std::vector<Moment> writer;
    std::vector<Moment> readers;
  };
  std::vector elements(3, std::vector<Element>(moments[0].size()));
  int faults = 0;
  for (std::size_t l = 0; l < chain.launches.size(); ++l) {
    for_each_point(chain.launches[l].range, [&](const Extent3& at) {
      const Moment& now = moments[l][place(at)];
      const auto follow = [&](const std::vector<Moment>& earlier) {
        for (const Moment& moment : earlier) faults += moment.is_surely_before(now) ? 0 : 1;
      };
      faults += now.call < 0 ? 1 : 0;
      for (const StencilAccess& access : chain.launches[l].accesses) {
        for_each_point(touched(access, at), [&](const Extent3& index) {
          Element& element = elements[access.array][place(index)];
          follow(element.writer);
          if (!access.writes) return element.readers.push_back(now);
          follow(element.readers);
          element = {{now}, {}};
        });
      }
    });
  }
  return faults;
}

TEST_CASE("any tiling of any chain runs each iteration once, and after all that it depends on") {
  for (std::uint64_t seed = 1; seed <= seeds(40); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Extent3 grid =
        std::array<Extent3, 4>{{{1, 1, 300}, {1, 36, 30}, {36, 1, 30}, {14, 12, 10}}}[seed % 4];
    const Chain chain = random_chain(random, grid);
    TileShape shape;
    for (int axis = 0; axis < 3; ++axis) {
      shape.size[axis] = static_cast<Index>(random() % 6);
      shape.bands[axis] = static_cast<Index>(1 + random() % 4);
    }
    const Tiling tiling(chain, {Axis(chain, 0), Axis(chain, 1), Axis(chain, 2)},
                        chain.launches.size(), shape);
    REQUIRE(count_faults(chain, tiling, grid) == 0);
  }
}

// The time of a loop of chains that would each take a second untiled, over its untiled time.
double time_with_advisor(const std::function<double(std::size_t target, int chain)>& seconds_of) {
  constexpr int chains = 3000;
  TileAdvisor advisor(4);
  double total = 0;
  double paused_until = 0;
  for (int chain = 0; chain < chains; ++chain) {
    if (total < paused_until) {
      ++total;
      continue;
    }
    const std::size_t target = advisor.choose();
    advisor.record(target, seconds_of(target, chain), 1);
    total += seconds_of(target, chain);
    paused_until = total + advisor.take_pause();
  }
  return total / chains;
}

TEST_CASE("a loop that has gained is timed again before one loss is believed") {
  ChainHistory loop;
  CHECK_FALSE(loop.doubts_loss(1.2, 1));
  CHECK_FALSE(loop.doubts_loss(0.5, 1));
  CHECK(loop.doubts_loss(1.2, 1));
  CHECK_FALSE(loop.doubts_loss(1.2, 1));
}

TEST_CASE("the advisor finds the best target, and loses under 3% where none pays") {
  const std::array gains{0.8, 1.4, 0.3, 0.6};
  CHECK(time_with_advisor([&](std::size_t target, int) { return gains[target]; }) < 0.3 * 1.05);
  CHECK(time_with_advisor([](std::size_t target, int) { return target == 3 ? 0.5 : 1.1; }) <
        0.5 * 1.05);
  for (const double loss : {1.02, 1.2, 3.0})
    CHECK(time_with_advisor([&](std::size_t, int) { return loss; }) < 1.03);
  // It stops paying halfway.
  CHECK(time_with_advisor([](std::size_t, int chain) { return chain < 1500 ? 0.5 : 2; }) <
        0.75 * 1.03);
}

}  // namespace
}  // namespace tiling
}  // namespace hetra::test
