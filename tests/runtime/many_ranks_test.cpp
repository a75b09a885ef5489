// What keeps a rank's work to its neighbours: groups of tasks, trees, and plans that are made in
// pairs.
#include <fmt/format.h>

#include <numeric>

#include "ranks/rank_tree.hpp"
#include "runtime/support/random_program.hpp"
#include "runtime/support/ranks.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

// More than a launch lists one by one.
constexpr int crowd = 34;

void expect_on(int ranks, const std::string& expected,
               const std::function<std::string(Runtime&)>& program, const Config& config = {}) {
  CAPTURE(ranks);
  for (const std::string& outcome :
       on_ranks({.ranks = ranks, .cores = 1, .config = config}, program))
    CHECK_THAT(outcome, contains(expected));
}

template <int Rank>
Buffer<Index, Rank> dealt(Runtime& runtime, const Extent<Rank>& extent,
                          const Ownership<Rank>& owners) {
  const auto made = runtime.buffer<Index>(extent);
  runtime.distribute(made, owners);
  return made;
}

TEST_CASE("every place of a tree has one parent that knows of it, and is near the root") {
  for (const int count : {1, 2, 3, 7, 8, 100}) {
    std::vector<int> depths(static_cast<std::size_t>(count), 0);
    for (int place = 1; place < count; ++place) {
      const int parent = detail::TreePlace(place, count).parent().value();
      REQUIRE(std::ranges::count(detail::TreePlace(parent, count).children(), place) == 1);
      depths[place] = depths[parent] + 1;
    }
    CHECK(1 << std::ranges::max(depths) <= count);
  }
}

TEST_CASE("random programs give the sequential result on many ranks") {
  for (std::uint64_t seed = 1; seed <= seeds(4); ++seed) {
    CAPTURE(seed);
    const auto program = random_program(seed, 30);
    const Observations expected = run_sequentially(program);
    expect_on(9, "same", [&](Runtime& runtime) {
      return run_on(runtime, program, Spread::at_random) == expected ? "same" : "different";
    });
  }
}

constexpr Kernel own_indices{"count up", [](auto i, auto x) { x[i] = i; }};
constexpr Kernel around_ring{"ring", [](auto i, auto n, auto x, auto y) {
                               y[i] = (x[(i + 1) % n] + 3 * x[(i + n - 1) % n]) % 1009;
                             }};
constexpr Kernel add_all{"add all", [](auto i, auto x, auto sum) { sum[0] += x[i]; }};
constexpr Kernel mirror_and_add{
    "mirror", [](auto i, auto n, auto sum, auto x, auto y) { y[i] = x[n - 1 - i] + sum[0]; }};
constexpr Kernel spread_out{"spread", [](auto i, auto x, auto y) {
                              y[2 * i] = x[i];
                              y[2 * i + 1] = i;
                            }};

// A periodic stencil, a sum that all portions read, a reversal, and a stride.
Buffer<Index> ring_loop(Runtime& runtime, Index n) {
  auto x = dealt(runtime, Extent{n}, blocks(Extent{n}, runtime.ranks()));
  auto y = dealt(runtime, Extent{n}, blocks(Extent{n}, runtime.ranks()));
  runtime.parallel_for(n, own_indices, out(x));
  for (int step = 0; step < 3; ++step) {
    runtime.parallel_for(n, around_ring, n, in(x), out(y));
    const auto sum = runtime.buffer<Index>(1);
    runtime.parallel_for(n, add_all, in(y), reduce(sum, plus));
    runtime.parallel_for(n, mirror_and_add, n, in(sum), in(y), out(x));
    runtime.parallel_for(n / 2, spread_out, in(x), out(y));
    std::swap(x, y);
  }
  return x;
}

std::string digest_of_ring(Runtime& runtime, Index n) {
  Index digest = 0;
  for (const Index value : runtime.host_view(in(ring_loop(runtime, n))))
    digest = (digest * 31 + value) % 1'000'000'007;
  return std::to_string(digest);
}

TEST_CASE("a crowd of ranks gets what one does, and so do two that compute their interiors first") {
  for (const auto& [ranks, n] : {std::pair{crowd, Index{200}}, {2, 140'000}}) {
    Runtime alone({.devices = "cpu"});
    expect_on(ranks, digest_of_ring(alone, n),
              [n = n](Runtime& runtime) { return digest_of_ring(runtime, n); });
  }
}

// c(i, j) = a[i] * b[j], tile by tile.
void outer_product(Runtime& runtime, const Buffer<Index>& a, const Buffer<Index>& b,
                   const Buffer<Index, 2>& c, int& parts) {
  const auto along = [](int d) {
    return [d](Box<2> part) { return Box<1>{part.lo[d], part.hi[d]}; };
  };
  const auto multiply = [](View<const Index> left, View<const Index> right, View<Index, 2> to) {
    for (Index i = 0; i < left.size(); ++i) {
      for (Index j = 0; j < right.size(); ++j) to(i, j) = left[i] * right[j];
    }
  };
  runtime.submit_group(
      "product", overwrite(c),
      [&](Box<2> part) {
        ++parts;
        runtime.submit("tile", multiply, in(a.slice(along(0)(part))), in(b.slice(along(1)(part))),
                       overwrite(c.slice(part)));
      },
      in(a, along(0)), in(b, along(1)));
}

TEST_CASE("a rank expands only its own parts of a group, and passes on what others read too") {
  // Boxes of the larger size do not fit an envelope.
  const Index tile = GENERATE(2, 300);
  for (const Extent<2> grid : {Extent{1, 1}, Extent{2, 1}, Extent{2, 7}}) {
    const auto ranks = static_cast<int>(grid.size());
    expect_on(ranks,
              ranks == 1     ? "1 true"
              : grid[1] == 1 ? "2 true"
                             : "4 true",
              [&](Runtime& runtime) {
                const Extent size{4 * tile, Index{28}};
                const auto a = dealt(runtime, Extent{size[0]}, blocks(Extent{size[0]}, 1));
                const auto b = runtime.buffer<Index>(size[1]);
                const auto c =
                    dealt(runtime, size, block_cyclic(size, Extent{tile, Index{2}}, grid));
                runtime.parallel_for(a.size(), own_indices, out(a));
                runtime.parallel_for(b.size(), own_indices, out(b));
                int parts = 0;
                outer_product(runtime, a, b, c, parts);
                const auto result = runtime.host_view(in(c));
                bool is_right = true;
                for (Index i = 0; i < result.size(); ++i)
                  is_right = is_right && result.data()[i] == i / 28 * (i % 28);
                return fmt::format("{} {}", parts, is_right);
              });
  }
}

TEST_CASE("the members of a group keep to what it declares", "[ranks]") {
  for (const int ranks : rank_counts()) {
    const auto refuses = [&](const std::string& cause,
                             const std::function<void(Runtime&, const Buffer<Index>&)>& expand) {
      expect_on(ranks, cause, [&](Runtime& runtime) {
        const auto x = dealt(runtime, Extent{8}, blocks(Extent{8}, runtime.ranks()));
        const auto other = runtime.buffer<Index>(4);
        runtime.fill(other, 0);
        runtime.submit_group(
            "some", out(x), [&](Box<1>) { expand(runtime, other); }, in(other.slice(0, 2)));
        runtime.wait();
        return "nothing was thrown";
      });
    };
    refuses("which the group 'some' has not declared", [](Runtime& runtime, const auto& other) {
      runtime.submit("more", [](auto) {}, in(other));
    });
    refuses("it writes [0, 1)",
            [](Runtime& runtime, const auto& other) { runtime.fill(other.slice(0, 1), 1); });
    refuses("may only submit tasks", [](Runtime& runtime, const auto&) { runtime.wait(); });
    refuses("no luck", [](Runtime& runtime, const auto&) {
      if (runtime.rank() == 0) throw Error("no luck");
    });
    expect_on(ranks, "its parts are not independent", [](Runtime& runtime) {
      const auto x = runtime.buffer<Index>(8);
      runtime.submit_group("some", inout(x), [](Box<1>) {}, in(x, halo(1)));
      return "nothing was thrown";
    });
  }
}

TEST_CASE("a plan is used again only with the footprint that it was made for") {
  static constexpr Kernel shift{"shift", [](auto i, auto by, auto x, auto y) { y[i] = x[i + by]; }};
  expect_on(3, "0 wrong", [](Runtime& runtime) {
    const auto x = dealt(runtime, Extent{30}, blocks(Extent{30}, 3));
    const auto y = dealt(runtime, Extent{30}, blocks(Extent{30}, 3));
    const auto ahead = [](Index by) {
      return [by](Box<1> part) { return Box<1>{part.lo[0] + by, part.hi[0] + by}; };
    };
    const std::array fixed{FixedFootprint(ahead(1)), FixedFootprint(ahead(4))};
    int wrong = 0;
    for (Index round = 0; round < 12; ++round) {
      const Index by = round % 2 == 0 ? 1 : 4;
      runtime.parallel_for(30, own_indices, out(x));
      const auto launch = [&](const auto& footprint) {
        runtime.parallel_for(25, shift, by, in(x, footprint), out(y));
      };
      if (round % 3 == 0) launch(fixed[round % 2]);
      if (round % 3 == 1) launch(halo(by));
      if (round % 3 == 2) launch(ahead(by));
      const auto found = runtime.host_view(in(y.slice(0, 25)));
      for (Index i = 0; i < 25; ++i) wrong += found[i] == i + by ? 0 : 1;
      // A copy that is left over from this round must not pass for the next one's.
      runtime.fill(x, -2);
      (void)runtime.host_view(in(x));
    }
    return wrong == 0 ? "0 wrong" : "some are wrong";
  });
}

TEST_CASE("ranks whose footprints differ hear of the step and its line") {
  static constexpr Kernel shift{"shift", [](auto i, auto by, auto x, auto y) { y[i] = x[i + by]; }};
  const int line = __LINE__ + 6;
  expect_on(3, fmt::format("step 4 (many_ranks_test.cpp:{}) touches other elements", line),
            [](Runtime& runtime) {
              const auto x = dealt(runtime, Extent{30}, blocks(Extent{30}, 3));
              const auto y = dealt(runtime, Extent{30}, blocks(Extent{30}, 3));
              runtime.parallel_for(30, own_indices, out(x));
              runtime.parallel_for(25, shift, runtime.rank() == 1 ? 2 : 0, in(x), out(y));
              runtime.wait();
              return "nothing was thrown";
            });
}

TEST_CASE("footprints that differ are also noticed by a rank that has come to its end") {
  static constexpr Kernel pick{"pick", [](auto i, auto by, auto x, auto y) { y[i] = x[i + by]; }};
  // Rank 1 sends another box than rank 0 expects, and has nothing to wait for.
  std::atomic<int> told = 0;
  const Config config{.on_unobserved_failure = [&](const std::exception_ptr&) { ++told; }};
  on_ranks({.ranks = 2, .cores = 1, .config = config}, [](Runtime& runtime) {
    const auto x = dealt(runtime, Extent{20}, blocks(Extent{20}, 2));
    const auto y = dealt(runtime, Extent{20}, blocks(Extent{20}, 2));
    runtime.parallel_for(20, own_indices, out(x));
    runtime.parallel_for(15, pick, 2 + runtime.rank(), in(x), out(y));
    return "";
  });
  CHECK(told == 2);
}

TEST_CASE("a view on all ranks leaves alone the copy that one of them is looking at", "[ranks]") {
  for (const int ranks : rank_counts(2)) {
    expect_on(ranks, "45", [](Runtime& runtime) {
      const auto x = dealt(runtime, Extent{10}, blocks(Extent{10}, 1));
      runtime.parallel_for(10, own_indices, out(x));
      const auto some = runtime.gather(x.slice(3, 6), 1);
      const auto all = runtime.host_view(in(x));
      return std::to_string(std::reduce(all.begin(), all.end()));
    });
  }
}

TEST_CASE("the messages that imagined ranks plan pair up, and are few for each", "[lengthy]") {
  constexpr int ranks = 100;
  MessageCount balance;
  std::uint64_t most = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    Runtime runtime({.cpus = 1, .as_rank = {{rank, ranks}}});
    ring_loop(runtime, 2000);
    runtime.wait();
    const MessageCount sent = runtime.messages_sent();
    const MessageCount received = runtime.messages_received();
    balance = {balance.count + sent.count - received.count,
               balance.bytes + sent.bytes - received.bytes,
               balance.checksum + sent.checksum - received.checksum};
    most = std::max(most, sent.count);
  }
  CHECK((balance.count == 0 && balance.bytes == 0 && balance.checksum == 0));
  // For each of three steps: two halos, up to three in the trees, the reversal, and two strides.
  CHECK((most >= 12 && most <= 24));
}

}  // namespace
}  // namespace hetra::test
