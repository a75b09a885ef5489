// hetra/algorithms.hpp on the CPU, beside libstdc++'s parallel algorithms, which run on oneTBB, and
// oneTBB's own sort.
#include <hetra/algorithms.hpp>

#include <fmt/core.h>
#include <tbb/parallel_sort.h>

#include <execution>
#include <numeric>

#include "race.hpp"

namespace hetra::bench {
namespace {

constexpr Index elements = 10'000'000;

// `reset` comes before each run, and is not timed.
void compare(
    Runtime& rt, const char* name, const std::function<void()>& own,
    const std::function<void()>& rival, const std::function<void()>& reset = [] {}) {
  const auto timed = [&](const std::function<void()>& run) {
    return [&] {
      reset();
      return seconds([&] { run(), rt.wait(); });
    };
  };
  const std::vector<std::function<double()>> rivals{timed(own), timed(rival)};
  const auto times = measure::take_turns(rivals, {5, 2});
  fmt::print("{:<38} Hetra {:7.2f} ms, rival {:7.2f} ms: {:.2f} of its time\n", name,
             1e3 * median(times[0]), 1e3 * median(times[1]), median(times[0]) / median(times[1]));
}

template <class T>
void compare_all(Runtime& rt, const char* type) {
  using std::execution::par_unseq;
  std::vector<T> given(elements);
  for (Index at = 0; T & value : given)
    value = static_cast<T>(k::random_integer(1, at++, 0, -100, 100));
  std::vector<T> results(elements);
  const auto from = rt.wrap(given), to = rt.wrap(results);
  const auto found = rt.buffer<Index>(1);
  volatile Index sink = 0;
  fmt::print("{}:\n", type);
  compare(
      rt, "inclusive_scan", [&] { inclusive_scan(rt, from, to); },
      [&] { std::inclusive_scan(par_unseq, given.begin(), given.end(), results.begin()); });
  compare(
      rt, "exclusive_scan", [&] { exclusive_scan(rt, from, to); },
      [&] { std::exclusive_scan(par_unseq, given.begin(), given.end(), results.begin(), T{}); });
  const auto is_positive = [](auto value) { return value > 0; };
  compare(
      rt, "copy_if", [&] { copy_if(rt, from, to, found, is_positive); },
      [&] { std::copy_if(par_unseq, given.begin(), given.end(), results.begin(), is_positive); });
  compare(
      rt, "min_index", [&] { min_index(rt, from, found); },
      [&] { sink = std::min_element(par_unseq, given.begin(), given.end()) - given.begin(); });

  for (Index at = 0; T & value : given) value = static_cast<T>(4e9 * (k::random(1, at++, 0) - 0.5));
  const auto unsort = [&] { std::ranges::copy(given, results.begin()); };
  compare(
      rt, "sort, beside stable_sort", [&] { sort(rt, to); },
      [&] { std::stable_sort(par_unseq, results.begin(), results.end()); }, unsort);
  compare(
      rt, "sort, beside tbb::parallel_sort", [&] { sort(rt, to); },
      [&] { tbb::parallel_sort(results); }, unsort);
  std::vector<std::pair<T, int>> pairs(elements);
  std::vector<int> values(elements);
  compare(
      rt, "sort_by_key, beside stable_sort", [&] { sort_by_key(rt, to, rt.wrap(values)); },
      [&] {
        std::stable_sort(par_unseq, pairs.begin(), pairs.end(),
                         [](const auto& a, const auto& b) { return a.first < b.first; });
      },
      [&] {
        unsort();
        for (Index at = 0; at < elements; ++at) pairs[at] = {given[at], 0};
      });
}

}  // namespace
}  // namespace hetra::bench

int main() {
  hetra::Runtime rt({.devices = "cpu"});
  hetra::bench::compare_all<int>(rt, "int");
  hetra::bench::compare_all<double>(rt, "double");
}
