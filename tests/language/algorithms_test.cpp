// hetra/algorithms.hpp against the standard library.
#include <hetra/algorithms.hpp>

#include <numeric>

#include "language/settings.hpp"

namespace hetra::test {
namespace {

// x -> scale * x + shift, modulo 2^32. Composing two does not commute.
struct Map {
  unsigned scale, shift;
  bool operator==(const Map&) const = default;
};
HETRA_STRUCT(Map, scale, shift);

struct Item {
  Index number;
  double weight;
  std::int16_t key;
  bool operator==(const Item&) const = default;
};
HETRA_STRUCT(Item, number, weight, key);

constexpr std::array sizes{0, 1, 256, 257, 66'001};

std::vector<int> noise(int size, int limit) {
  std::vector<int> values(static_cast<std::size_t>(size));
  for (int at = 0; int& value : values) value = k::random_integer(size, at++, 0, -limit, limit);
  return values;
}

TEST_CASE("scans give running totals", "[everywhere]") {
  in_every_setting(Passes::usual, [](Runtime& rt) {
    for (const int size : sizes) {
      CAPTURE(size);
      const std::vector<int> values = noise(size, 1000);
      std::vector<int> expected(values.size());
      const auto to = rt.buffer<int>(size);
      exclusive_scan(rt, rt.wrap(values), to);
      std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0);
      REQUIRE((values_of(rt, to) == expected));
      inclusive_scan(rt, to, to, maximum);
      std::inclusive_scan(expected.begin(), expected.end(), expected.begin(), std::ranges::max);
      REQUIRE((values_of(rt, to) == expected));
      rt.wait();
    }
  });
}

TEST_CASE("a scan keeps the order of an operation of the program's", "[everywhere]") {
  constexpr auto then = [](auto a, auto b) {
    return k::make<Map>(b.scale * a.scale, b.scale * a.shift + b.shift);
  };
  std::vector<Map> maps;
  for (const int value : noise(700, 99)) maps.push_back({2U * value + 1, 3U * value});
  std::vector<Map> expected(maps.size());
  std::inclusive_scan(maps.begin(), maps.end(), expected.begin(), then);
  in_every_setting(Passes::usual, [&](Runtime& rt) {
    const auto both = buffer_of(rt, maps);
    inclusive_scan(rt, both, both, then, {1, 0});
    CHECK((values_of(rt, both) == expected));
  });
}

TEST_CASE("sorts are stable", "[everywhere]") {
  in_every_setting(Passes::usual, [](Runtime& rt) {
    for (const int size : {0, 1, 300, 9001}) {
      CAPTURE(size);
      std::vector<Item> items;
      for (const int key : noise(size, 300))
        items.push_back({std::ssize(items), 0.5, static_cast<std::int16_t>(key)});
      const auto sorted = buffer_of(rt, items);
      sort(rt, sorted, [](auto item) { return item.key; });
      std::ranges::stable_sort(items, {}, &Item::key);
      REQUIRE((values_of(rt, sorted) == items));
    }
  });
}

TEST_CASE("real keys sort with their zeros as equals and their NaNs last", "[everywhere]") {
  in_every_setting(Passes::usual, [](Runtime& rt) {
    const auto keys =
        buffer_of<float>(rt, {2, -NAN, 0.0F, -INFINITY, -0.0F, 1e-40F, INFINITY, -3, 0.0F, NAN});
    const auto order = buffer_of<int>(rt, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    sort_by_key(rt, keys, order);
    CHECK(values_of(rt, order) == std::vector{3, 7, 2, 4, 8, 5, 0, 6, 1, 9});
  });
}

TEMPLATE_TEST_CASE("keys of every width sort", "", std::int8_t, std::uint16_t, int, Index,
                   std::uint64_t, double) {
  std::vector<TestType> keys(5000);
  for (int at = 0; TestType & key : keys)
    key = static_cast<TestType>(static_cast<Index>(k::random_bits(1, at++, 0)));
  std::vector<TestType> expected = keys;
  std::ranges::sort(expected);
  Runtime rt({.devices = "cpu"});
  sort(rt, rt.wrap(keys));
  rt.wait();
  CHECK((keys == expected));
}

TEST_CASE("compaction keeps the order, and the rest of its output", "[everywhere]") {
  in_every_setting(Passes::usual, [](Runtime& rt) {
    for (const int size : sizes) {
      CAPTURE(size);
      const std::vector<int> values = noise(size, 3);
      const auto from = buffer_of(rt, values);
      const auto to = buffer_of(rt, std::vector(values.size(), 9));
      const auto count = rt.buffer<int>(1);
      std::vector expected(values.size(), 9);
      const auto check_kept = [&](const std::function<bool(int)>& keeps) {
        REQUIRE(values_of(rt, count)[0] ==
                std::ranges::copy_if(values, expected.begin(), keeps).out - expected.begin());
        REQUIRE((values_of(rt, to) == expected));
      };
      copy_if(rt, from, to, count, [](auto value, auto limit) { return value > limit; }, 0);
      check_kept([](int value) { return value > 0; });
      compact(rt, from, from, to, count);
      check_kept([](int value) { return value != 0; });
    }
  });
}

TEST_CASE("the first extreme is found, past any NaN", "[everywhere]") {
  in_every_setting(Passes::usual, [](Runtime& rt) {
    const auto place = rt.buffer<Index>(1);
    min_index(rt, rt.buffer<double>(0), place);
    CHECK(values_of(rt, place)[0] == -1);
    std::vector<double> values(70'000, 1);
    std::fill_n(values.begin(), 300, NAN);
    values[66'000] = values[69'999] = -1;
    const auto from = buffer_of(rt, values);
    min_index(rt, from, place);
    CHECK(values_of(rt, place)[0] == 66'000);
    max_index(rt, from, place);
    CHECK(values_of(rt, place)[0] == 300);
  });
}

TEST_CASE("the algorithms work on distributed buffers") {
  for (const std::string& result : on_ranks({.ranks = 3}, [](Runtime& rt) {
         std::vector<int> expected = noise(5000, 50);
         const std::array x{buffer_of(rt, expected), rt.buffer<int>(5000)};
         for (const auto& each : x)
           rt.distribute(each, Ownership<1>{{{0, 1001}, 0}, {{1001, 3000}, 1}, {{3000, 5000}, 2}});
         const auto place = rt.buffer<Index>(1);
         const auto count = rt.buffer<Index>(1);
         sort(rt, x[0]);
         inclusive_scan(rt, x[0], x[0]);
         min_index(rt, x[0], place);
         copy_if(rt, x[0], x[1], count, [](auto value) { return value % 2 == 0; });
         std::ranges::sort(expected);
         std::inclusive_scan(expected.begin(), expected.end(), expected.begin());
         if (values_of(rt, x[0]) != expected) return "wrong totals";
         if (values_of(rt, place)[0] != std::ranges::min_element(expected) - expected.begin())
           return "wrong place";
         std::erase_if(expected, [](int value) { return value % 2 != 0; });
         return values_of(rt, x[1].slice(0, values_of(rt, count)[0])) == expected ? "right"
                                                                                  : "wrong copies";
       }))
    CHECK(result == "right");
}

TEST_CASE("buffers that do not fit an algorithm are refused, with the caller's line") {
  Runtime rt({.devices = "cpu"});
  const auto x = rt.buffer<int>(9);
  CHECK_THROWS_WITH(exclusive_scan(rt, x, rt.buffer<int>(8)),
                    contains("9 and 8 elements") && contains("algorithms_test.cpp"));
  CHECK_THROWS_WITH(exclusive_scan(rt, x.slice(0, 8), x.slice(1, 9)), contains("overlap"));
  CHECK_THROWS_WITH(sort_by_key(rt, x, x), contains("overlap"));
  CHECK_THROWS_WITH(min_index(rt, x, rt.buffer<Index>(2)), contains("one element"));
}

}  // namespace
}  // namespace hetra::test
