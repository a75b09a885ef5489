// Atomics that are shared among devices through private copies.
#include <ranges>

#include "language/settings.hpp"

namespace hetra::test {
namespace {

constexpr Index iterations = 6000;
constexpr Kernel deposit{"deposit", [](auto i, auto sums, auto least) {
                           k::atomic_add(sums[i * i % 7], 0.5);
                           k::atomic_min(least[i % 3], 5000 - i);
                         }};

TEST_CASE("a scatter with atomics is shared among devices", "[everywhere]") {
  in_every_setting(Passes::every, [&](Runtime& rt) {
    const auto sums = buffer_of(rt, std::vector<double>(7, 1));
    const auto least = buffer_of<int>(rt, {0, -2000, 0});
    rt.parallel_for(iterations, deposit, inout(sums), out(least));
    CHECK(values_of(rt, sums) == std::vector<double>{430, 858, 858, 1, 858, 1, 1});
    CHECK(values_of(rt, least) == std::vector{-997, -2000, -999});
    if (rt.usage().size() == 1) return;
    for (const DeviceUsage& device : rt.usage()) CHECK(device.work > 0);
  });
}

TEST_CASE("atomics whose results are used still meet in one memory", "[everywhere]") {
  constexpr Kernel number{"number",
                          [](auto i, auto next, auto y) { y[i] = k::atomic_add(next[0], 1); }};
  in_every_setting(Passes::usual, [&](Runtime& rt) {
    const auto y = rt.buffer<int>(iterations);
    rt.parallel_for(iterations, number, inout(buffer_of<int>(rt, {0})), out(y));
    std::vector<int> found = values_of(rt, y);
    std::ranges::sort(found);
    CHECK(std::ranges::equal(found, std::views::iota(0, int{iterations})));
  });
}

TEST_CASE("a scatter with atomics is shared among ranks") {
  constexpr Kernel count{"count", [](auto i, auto x, auto bins) { k::atomic_add(bins[x[i]], 1); }};
  for (const std::string& result : on_ranks({.ranks = 2}, [&](Runtime& rt) {
         const auto x = rt.buffer<int>(iterations);
         rt.distribute(x, Ownership<1>{{{0, 1000}, 0}, {{1000, iterations}, 1}});
         rt.fill(x, 2);
         const auto bins = buffer_of<int>(rt, {1, 1, 1});
         rt.parallel_for(iterations, count, in(x), inout(bins));
         return std::to_string(values_of(rt, bins)[2]);
       }))
    CHECK(result == "6001");
}

}  // namespace
}  // namespace hetra::test
