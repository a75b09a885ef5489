// What keeps long programs cheap: brief launches, bounded memory, and indices that stay small.
#include <fmt/core.h>

#include <fstream>
#include <numeric>
#include <random>
#include <set>

#include "cache/store.hpp"
#include "graph/task.hpp"
#include "runtime/support/machines.hpp"
#include "runtime/support/platforms.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

TEST_CASE("a launch of a few items has ended when its submission returns") {
  Runtime rt = runtime_with(2);
  const auto x = rt.buffer<double>(8);
  CHECK(rt.fill(x, 0).ready());
  CHECK(rt.parallel_for(8, increment, inout(x)).ready());
  CHECK(rt.host_view(in(x))[7] == 1);
}

TEST_CASE("a sum has the same bits whether its launch is queued or runs at once") {
  constexpr Kernel harmonic{"harmonic", [](auto i, auto t) { t[0] += 1 / k::cast<float>(i + 1); }};
  std::set<float> sums;
  for (const int cores : {1, 2, 3}) {
    Runtime rt = runtime_with(cores);
    const auto total = rt.buffer<float>(1);
    for (int round = 0; round < 20; ++round) {
      rt.fill(total, 0);
      rt.parallel_for(12'000, harmonic, reduce(total, plus));
      sums.insert(rt.host_view(in(total))[0]);
    }
  }
  CHECK(sums.size() == 1);
}

TEST_CASE("a launch that differs from a remembered one only in an index is analysed afresh") {
  Runtime rt = runtime_with(1);
  constexpr Kernel shift{"shift", [](auto i, auto by, auto x, auto y) { y[i] = x[i + by]; }};
  const auto x = rt.buffer<double>(16);
  const auto y = rt.buffer<double>(16);
  rt.fill(x, 1);
  rt.parallel_for(8, shift, Index{1}, in(x), out(y));
  CHECK_THROWS_WITH(rt.parallel_for(8, shift, Index{9}, in(x), out(y)),
                    contains("its extent is 16"));
  CHECK_THROWS_WITH(rt.parallel_for(8, shift, Index{1}, in(x), out(x)), contains("same memory"));
}

TEST_CASE("a loop that makes a new buffer at each step reuses a bounded set of blocks") {
  Runtime rt = runtime_with(2);
  constexpr Index size = 1 << 20;
  std::set<const char*> blocks;
  const auto loop = [&] {
    auto last = rt.buffer<char>(size);
    for (int step = 0; step < 1000; ++step) {
      const auto next = rt.buffer<char>(size);
      rt.submit(
          "step",
          [&](auto /*before*/, auto now) {
            blocks.insert(now.data());
            std::this_thread::sleep_for(std::chrono::microseconds(50));
          },
          in(last), out(next));
      last = next;
    }
  };
  const bool is_in_task = GENERATE(false, true);
  CAPTURE(is_in_task);
  if (is_in_task) {
    rt.submit("loop", loop);
  } else {
    loop();
  }
  rt.wait();
  CHECK(blocks.size() < 64);
}

TEST_CASE("what a worker reads of a plain task lies in two cache lines") {
  const auto task = std::make_unique<detail::Task>();
  CHECK(task->payload.data() - reinterpret_cast<const std::byte*>(task.get()) == 128);
}

TEST_CASE("columns after rows, and rows again, keep their order") {
  Runtime rt = runtime_with(3);
  constexpr Index n = 150;
  std::vector<int> grid(n * n, 0);
  const auto buffer = rt.wrap(grid, Extent{n, n});
  std::atomic<int> wrong{0};
  for (int pass = 0; pass < 4; ++pass) {
    const auto advance = [&wrong, pass](auto line) {
      for (int& element : line) wrong += element++ != pass ? 1 : 0;
    };
    for (Index i = 0; i < n; ++i)
      rt.submit("line", advance,
                inout(buffer.slice(pass % 2 == 0 ? Box<2>{{i, 0}, {i + 1, n}}
                                                 : Box<2>{{0, i}, {n, i + 1}})));
  }
  rt.wait();
  CHECK(wrong == 0);
  CHECK(std::ranges::count(grid, 4) == n * n);
}

TEST_CASE("strided wraps are refused exactly where they share an element") {
  constexpr Index size = 4000;
  std::vector<int> memory(size);
  std::vector<bool> is_taken(size);
  std::vector<Buffer<int, 2>> held;
  Runtime rt = runtime_with(1);
  std::mt19937_64 random(7);
  for (int attempt = 0; attempt < 2000; ++attempt) {
    const auto pick = [&](Index below) { return static_cast<Index>(random() % below); };
    const Index pitch = std::array{40, 40, 40, 56}[pick(4)];
    const Extent extent{1 + pick(6), 1 + pick(5)};
    const Index first = pick(size - 6 * pitch);
    std::vector<Index> elements;
    elements.reserve(static_cast<std::size_t>(extent.size()));
    for (Index at = 0; at < extent.size(); ++at)
      elements.push_back(first + at / extent[1] * pitch + at % extent[1]);
    const auto taken = std::ranges::count_if(elements, [&](Index at) { return is_taken[at]; });
    if (taken == extent.size()) continue;  // it may be a slice of an earlier one
    if (taken > 0) {
      REQUIRE_THROWS_AS(rt.wrap(&memory[first], extent, Strides{pitch}), UsageError);
      continue;
    }
    held.push_back(rt.wrap(&memory[first], extent, Strides{pitch}));
    for (const Index at : elements) is_taken[at] = true;
  }
  CHECK(held.size() > 100);
}

TEST_CASE("two walls of a grid travel without the grid between them") {
  Runtime rt = runtime_with(1, 1);
  constexpr Index n = 200;
  std::vector<double> grid(n * n, 1.0);
  constexpr Kernel walls{"walls", [](auto j, auto last, auto a) {
                           a(0, j) = a(1, j) + 1;
                           a(last, j) = a(last - 1, j) + 2;
                         }};
  rt.parallel_for(n, walls, n - 1, inout(rt.wrap(grid, Extent{n, n})), on("cuda"));
  rt.wait();
  CHECK(rt.usage()[1].bytes_received == 2 * n * sizeof(double));
  CHECK(rt.usage()[1].bytes_sent == 2 * n * sizeof(double));
  CHECK(grid.front() == 2);
  CHECK(grid.back() == 3);
}

TEST_CASE("a periodic index fetches the other end of a vector, and not all of it") {
  constexpr Index n = 3000;
  constexpr Kernel rotated{"rotated", [](auto i, auto by, auto length, auto from, auto to) {
                             to[i] = from[i] + 2 * from[(i + by) % length];
                           }};
  std::vector<double> from(n);
  std::iota(from.begin(), from.end(), 0);
  // With a shorter period, each device's part has several seams.
  for (const auto& [by, period] :
       {std::pair<Index, Index>{1, n}, {n - 1, n}, {n - 37, n}, {n / 2, n}, {5, 700}, {0, 3}}) {
    CAPTURE(by, period);
    Runtime rt = runtime_with(1, 2, {.split = "static:0,1,1"});
    std::vector<double> to(n);
    rt.parallel_for(n, rotated, by, period, in(rt.wrap(from)), out(rt.wrap(to)));
    rt.wait();
    std::vector<double> expected = from;
    for (Index i = 0; double& value : expected)
      value += 2 * static_cast<double>((i++ + by) % period);
    CHECK(to == expected);
    if (period < n || by == n / 2) continue;
    for (const std::size_t gpu : {1U, 2U})
      CHECK(rt.usage()[gpu].bytes_received <= (n / 2 + 40) * sizeof(double));
  }
}

TEST_CASE("a short run neither compiles for an accelerator nor waits for one", "[everywhere]") {
  const char* accelerator = std::getenv("TEST_ACCELERATOR");
  Runtime rt({.devices = accelerator != nullptr ? std::string("cpu,") + accelerator : "cpu",
              .cold = true});
  const auto x = rt.buffer<double>(50'000);
  rt.fill(x, 0);
  for (int step = 0; step < 10; ++step) rt.parallel_for(x.size(), increment, inout(x));
  CHECK(rt.host_view(in(x))[0] == 10);
  CHECK(rt.usage()[0].work == 11 * 50'000);
}

TEST_CASE("the store removes what has gone unused the longest, and only its own files") {
  namespace fs = std::filesystem;
  using Shelf = detail::Store::Shelf;
  const TemporaryDirectory folder;
  const detail::Store store({folder.path(), 8000});
  const auto name = [](int number) { return fmt::format("{:016x}.bin", number); };
  fs::create_directories(store.folder(Shelf::models));
  std::ofstream(store.folder(Shelf::models) / "notes.txt") << std::string(9000, 'x');
  for (int number = 0; number < 20; ++number) {
    const Shelf shelf = number % 2 == 0 ? Shelf::kernels : Shelf::tuned;
    store.put(shelf, name(number), [](std::ostream& out) { out << std::string(1000, 'x'); });
    fs::last_write_time(store.folder(shelf) / name(number),
                        fs::file_time_type::clock::now() - std::chrono::hours(100 - number));
    REQUIRE(store.find(Shelf::kernels, name(0)));
  }
  CHECK(store.find(Shelf::tuned, name(19)));
  CHECK(store.find(Shelf::kernels, name(14)));
  CHECK_FALSE(store.find(Shelf::tuned, name(11)));
  CHECK(store.find(Shelf::models, "notes.txt"));
}

TEST_CASE("a simulated cache speeds up what fits in it") {
  const PlatformFile platform =
      plain_platform(R"("link_us": 0, "cache_mib": 1, "cache_speedup": 5)");
  Runtime rt({.devices = "cuda", .simulate = platform.path(), .dry_run = true});
  const auto x = rt.buffer<double>(8);
  rt.fill(x, 0).get();
  const auto pace = [&](double bytes) {
    return seconds_of(rt, [&] { rt.parallel_for(8, increment, inout(x), cost(Cost{0, bytes})); }) /
           bytes;
  };
  CHECK(is_near(pace(1e6), 0.2e-12));
  CHECK(is_near(pace(1e9), 1e-12, 1e-5));
}

}  // namespace
}  // namespace hetra::test
