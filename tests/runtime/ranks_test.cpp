// Several ranks. These run in one process, and again under mpirun.
#include "runtime/support/ranks.hpp"

#include <fmt/format.h>

#include <numeric>
#include <thread>

#include "runtime/support/random_program.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

template <class Program>
void expect_of_each(const Cluster& cluster, const std::string& expected, const Program& program) {
  CAPTURE(cluster.ranks);
  for (const std::string& outcome : on_ranks(cluster, program)) CHECK(outcome == expected);
}

template <class Program>
void expect_error(int ranks, const std::string& part, const Program& program) {
  CAPTURE(ranks);
  const auto run = [&](Runtime& runtime) {
    program(runtime);
    return std::string("nothing was thrown");
  };
  for (const std::string& outcome : on_ranks({ranks}, run)) CHECK_THAT(outcome, contains(part));
}

// An element for each rank.
Buffer<int> slots(Runtime& runtime) {
  const auto made = runtime.buffer<int>(runtime.ranks());
  runtime.distribute(made, blocks(made.extent(), runtime.ranks()));
  return made;
}

std::uint64_t messages_of(Runtime& runtime, const std::function<void()>& steps) {
  const std::uint64_t before = runtime.messages_sent().count;
  steps();
  const auto counts = runtime.all_gather(runtime.messages_sent().count - before);
  return std::reduce(counts.begin(), counts.end());
}

constexpr Kernel number_elements{"number", [](auto i, auto x) { x[i] = k::cast<int>(i); }};

TEST_CASE("random programs give the sequential result on any ranks", "[ranks]") {
  for (const int ranks : rank_counts()) {
    for (std::uint64_t seed = 1; seed <= seeds(12); ++seed) {
      CAPTURE(seed);
      Cluster cluster{ranks, 1 + static_cast<int>(seed % 2), seed % 3 == 0 ? 2 : 0, seed % 4 != 1};
      cluster.config.window = seed % 5 == 0 ? 3 : cluster.config.window;
      cluster.config.shuffle = seed % 2 == 0 ? seed : 0;
      cluster.config.check = seed % 7 == 0;
      const auto program = random_program(100 * seed + ranks, 60);
      const Observations expected = run_sequentially(program);
      expect_of_each(cluster, "same", [&](Runtime& runtime) {
        return run_on(runtime, program, Spread::at_random) == expected ? "same" : "different";
      });
    }
  }
}

TEST_CASE("blocks and block_cyclic deal a buffer to ranks") {
  CHECK(blocks(Extent{5}, 3) == Ownership<1>{{{0, 2}, 0}, {{2, 4}, 1}, {{4, 5}, 2}});
  const Ownership<2> tiles = block_cyclic(Extent{5, 4}, Extent{2, 3}, Extent{2, 2});
  std::vector<int> owners;
  for (const Portion<2>& tile : tiles) owners.push_back(tile.rank);
  CHECK(owners == std::vector{0, 1, 2, 3, 0, 1});
  CHECK(tiles.back().box == Box<2>{{4, 3}, {5, 4}});
}

TEST_CASE("the owner of the output computes, and ownership can move", "[ranks]") {
  for (const int ranks : rank_counts()) {
    expect_of_each({ranks}, fmt::format("{} 0 {}", ranks - 1, ranks - 1), [](Runtime& runtime) {
      const auto last = slots(runtime).slice(runtime.ranks() - 1, runtime.ranks());
      const auto where = [&](View<int> x) { return x[0] = runtime.rank(); };
      const int first = runtime.submit("where", where, out(last)).get();
      runtime.distribute(last, {{{0, 1}, 0}});
      const auto seen = runtime.buffer<int>(1);
      runtime.submit("keep", [](auto from, auto to) { to[0] = from[0]; }, in(last), out(seen));
      const int second = runtime.submit("where", where, out(last)).get();
      return fmt::format("{} {} {}", first, second, runtime.host_view(in(seen))[0]);
    });
  }
}

TEST_CASE("a stencil sends its halos, and copies last until they are overwritten", "[ranks]") {
  static constexpr Kernel smooth_shared{"smooth",
                                        [](auto i, auto x, auto y) { y[i] = x[i - 1] + x[i + 1]; }};
  for (const int ranks : rank_counts()) {
    const int halos = 2 * (ranks - 1);
    expect_of_each({ranks}, fmt::format("0 {0} 0 {0} {0} 1996", halos), [](Runtime& runtime) {
      const auto x = runtime.buffer<int>(1000);
      const auto y = runtime.buffer<int>(1000);
      for (const auto& each : {x, y}) runtime.distribute(each, blocks(x.extent(), runtime.ranks()));
      const auto fill = [&] { runtime.parallel_for(1000, number_elements, out(x)); };
      const auto apply = [&] {
        runtime.parallel_for(Box<1>{1, 999}, smooth_shared, in(x), out(y));
      };
      std::vector counts{messages_of(runtime, fill), messages_of(runtime, apply),
                         messages_of(runtime, apply)};
      fill();
      counts.push_back(messages_of(runtime, apply));
      runtime.drop_copies(x);
      counts.push_back(messages_of(runtime, apply));
      return fmt::format("{} {}", fmt::join(counts, " "), runtime.host_view(in(y))[998]);
    });
  }
}

TEST_CASE("a reduction over ranks has the same bits on all", "[ranks]") {
  static constexpr Kernel harmonic{"harmonic", [](auto i, auto sum) { sum[0] += 1.0 / (i + 1.0); }};
  for (const int ranks : rank_counts()) {
    expect_of_each({ranks}, "12.0901 true", [](Runtime& runtime) {
      std::array sum{0.0};
      runtime.parallel_for(100000, harmonic, reduce(runtime.wrap(sum), plus),
                           on(blocks(Extent{100000}, runtime.ranks())));
      runtime.wait();
      const auto all = runtime.all_gather(sum[0]);
      return fmt::format("{:.4f} {}", sum[0], std::ranges::count(all, sum[0]) == runtime.ranks());
    });
  }
}

TEST_CASE("one rank scatters and another gathers", "[ranks]") {
  for (const int ranks : rank_counts()) {
    expect_of_each({ranks}, "true", [](Runtime& runtime) {
      // Its tiles are strided, and too large for an envelope.
      const auto x = runtime.buffer<int>(Extent{50, 9000});
      runtime.distribute(x, block_cyclic(x.extent(), Extent{7, 5000}, Extent{runtime.ranks(), 1}));
      {
        const auto view = runtime.scatter(x, runtime.ranks() - 1);
        std::iota(view.data(), view.data() + view.size(), 0);
      }
      runtime.parallel_for(
          x.extent(), Kernel{"double", [](auto i, auto j, auto a) { a(i, j) *= 2; }}, inout(x));
      const auto view = runtime.gather(x, 0);
      bool is_right = view.size() == (runtime.rank() == 0 ? x.size() : 0);
      for (Index i = 0; i < view.size(); ++i) is_right = is_right && view.data()[i] == 2 * i;
      return fmt::format("{}", is_right);
    });
  }
}

TEST_CASE("more messages are under way than MPI need have tags", "[ranks][lengthy]") {
  for (const int ranks : rank_counts(2)) {
    if (ranks > 2) continue;
    static constexpr int count = 40000;
    expect_of_each(
        {ranks, 1, 0, true, {.window = std::size_t{4} * count}}, "true", [](Runtime& runtime) {
          const auto x = runtime.buffer<int>(count);
          runtime.distribute(x, {{{0, count}, 0}});
          const auto sum = slots(runtime).slice(1, 2);
          runtime.parallel_for(count, number_elements, out(x));
          runtime.submit("clear", [](auto to) { to[0] = 0; }, out(sum));
          for (int i = 0; i < count; ++i) {
            runtime.submit(
                "add", [](auto from, auto to) { to[0] += from[0]; }, in(x.slice(i, i + 1)),
                inout(sum));
          }
          return fmt::format("{}", runtime.host_view(in(sum))[0] == count / 2 * (count - 1));
        });
  }
}

TEST_CASE("a message of more than 2 GiB arrives whole", "[.large_message]") {
  for (const int ranks : rank_counts(2)) {
    expect_of_each({ranks}, "true", [](Runtime& runtime) {
      constexpr Index size = (Index{1} << 28) + 1000;
      // Only marked pages take memory on the sender.
      static constexpr Index apart = 1 << 20;
      const auto x = runtime.buffer<Index>(size);
      runtime.distribute(x, {{{0, size}, 0}});
      const auto mark = [](View<Index> to) {
        for (Index i = size - 1; i >= 0; i -= apart) to[i] = i;
      };
      runtime.submit("mark", mark, out(x));
      const auto view = runtime.gather(x, 1);
      bool is_right = runtime.all_gather(runtime.messages_sent().bytes)[0] > 1U << 31;
      for (Index i = view.size() - 1; i >= 0; i -= apart) is_right = is_right && view[i] == i;
      return fmt::format("{}", is_right);
    });
  }
}

TEST_CASE("a task that throws on one rank makes wait() throw on all", "[ranks]") {
  for (const int ranks : rank_counts(2)) {
    expect_of_each({ranks}, "1 true false 7", [](Runtime& runtime) {
      const auto x = slots(runtime);
      bool has_run = false;
      runtime.submit("bad", [](auto) { throw std::runtime_error("no luck"); }, out(x.slice(1, 2)));
      runtime.submit(
          "next", [&](auto, auto) { has_run = true; }, in(x.slice(1, 2)), out(x.slice(0, 1)));
      std::string seen;
      try {
        runtime.wait();
      } catch (const RankError& error) {
        const std::string_view text = error.what();
        seen = fmt::format("{} {}", error.rank(),
                           text.starts_with("rank 1: task 'bad'") && text.ends_with("no luck"));
      }
      runtime.submit("again", [](auto to) { to[0] = 7; }, out(x.slice(1, 2)));
      return fmt::format("{} {} {}", seen, has_run, runtime.host_view(in(x.slice(1, 2)))[0]);
    });
  }
}

TEST_CASE("ranks whose programs differ hear of the first difference", "[ranks]") {
  const auto read_neighbour = [](Runtime& runtime, const Buffer<int>& x, const char* name) {
    runtime.submit(name, [](auto, auto) {}, in(x.slice(1, 2)), out(x.slice(0, 1)));
  };
  for (const int ranks : rank_counts(2)) {
    expect_error(ranks, "step 3 is task 'left'", [&](Runtime& runtime) {
      const auto x = slots(runtime);
      runtime.parallel_for(x.size(), number_elements, out(x));
      read_neighbour(runtime, x, runtime.rank() + 1 < runtime.ranks() ? "left" : "right");
      runtime.wait();
    });
    expect_error(ranks, "but wait() on rank 1", [&](Runtime& runtime) {
      const auto x = slots(runtime);
      runtime.parallel_for(x.size(), number_elements, out(x));
      if (runtime.rank() == 0) read_neighbour(runtime, x, "extra");
      runtime.wait();
    });
    expect_error(ranks, "the runtime of rank 1", [&](Runtime& runtime) {
      slots(runtime);
      if (runtime.rank() == 1) throw Error("this ends the runtime of rank 1");
      runtime.wait();
    });
  }
}

TEST_CASE("cancel() leaves a finished reduction whole", "[ranks]") {
  static constexpr Kernel count_shared{"count", [](auto /*i*/, auto sum) { sum[0] += 1; }};
  for (const int ranks : rank_counts(2)) {
    expect_of_each({ranks}, "100", [](Runtime& runtime) {
      int sum = 0;
      const auto total = runtime.wrap(&sum, 1);
      runtime
          .parallel_for(100, count_shared, reduce(total, plus),
                        on(blocks(Extent{100}, runtime.ranks())))
          .get();
      // Rank 0 then cancels before the last rank's part can have arrived.
      if (runtime.rank() > 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      runtime.submit("read", [](auto) {}, in(total));
      runtime.cancel();
      runtime.wait();
      return std::to_string(sum);
    });
  }
}

TEST_CASE("all ranks refuse a wait that a host view may hold up on one", "[ranks]") {
  for (const int ranks : rank_counts(2)) {
    expect_of_each({.ranks = ranks, .config = {.window = 4}}, "4 21", [](Runtime& runtime) {
      const auto x = slots(runtime).slice(1, 2);
      int refusals = 0;
      const auto attempt = [&](const auto& wait) {
        try {
          wait();
        } catch (const UsageError&) {
          ++refusals;
        }
      };
      {
        const auto view = runtime.scatter(x, 0);
        std::ranges::fill(view, 1);
        attempt([&] { runtime.wait(); });
        Future<> last;
        for (int i = 0; i < 20; ++i) last = runtime.submit("add", [](auto v) { ++v[0]; }, inout(x));
        attempt([&] { last.get(); });
        attempt([&] { runtime.host_view(in(x)); });
      }
      const auto view = runtime.host_view(in(x));
      runtime.distribute(x, {{{0, 1}, 0}});
      attempt([&] { runtime.host_view(in(x)); });
      return fmt::format("{} {}", refusals, view[0]);
    });
  }
}

TEST_CASE("a wrong ownership is refused", "[ranks]") {
  for (const int ranks : rank_counts()) {
    const auto refuses = [&](const std::string& cause, const Ownership<1>& portions) {
      expect_error(ranks, cause, [&](Runtime& runtime) {
        runtime.distribute(runtime.buffer<int>(10), portions);
      });
    };
    refuses("is given to rank 4", {{{0, 10}, 4}});
    refuses("cover 9 of 10", {{{0, 9}, 0}});
    refuses("overlaps", {{{0, 6}, 0}, {{5, 9}, 0}});
    refuses("does not lie inside", {{{0, 11}, 0}});
    expect_error(ranks, "a task cannot", [](Runtime& runtime) {
      runtime.submit("inner", [&] { runtime.all_gather(1); }).get();
    });
  }
}

}  // namespace
}  // namespace hetra::test
