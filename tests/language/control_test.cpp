// Early exits, and the forms of a launch's range.
#include "language/settings.hpp"

namespace hetra::test {
namespace {

constexpr Kernel leaving{"leaving", [](auto i, auto y) {
                           if (k::exit_if(i % 11 == 0)) return;
                           y[i] = 1;
                           k::loop(0, i % 23, [&](auto j) {
                             if (k::exit_if(j * j > i)) return k::stop;
                             y[i] += j;
                             return k::stop_if(y[i] % 17 == 0);
                           });
                           k::loop(0, 6, [&](auto j) {
                             y[i] += 100;
                             return k::stop_if((i >> j & 1) == 0);
                           });
                           k::loop(0, i % 7, [&](auto j) {
                             if (k::exit_if(j == 2)) return;
                             y[i] += 1000;
                           });
                           auto left = i + 1;
                           k::loop_while([&] { return k::var(i, true); },
                                         [&] {
                                           if (k::exit_if(left == 1)) return k::stop;
                                           left = k::select(left % 2 == 0, left / 2, 3 * left + 1);
                                           y[i] += 10'000;
                                           return k::go_on;
                                         });
                           k::when(i % 2 == 0, [&] {
                             if (k::exit_if(i % 3 == 0)) return;
                             y[i] = -y[i];
                           });
                           if (k::exit_if(i % 5 == 0)) return;
                           y[i] *= 2;
                         }};

TEST_CASE("loops and iterations end early", "[everywhere]") {
  require_as_native<int>(150, leaving);
}

struct Pair {
  int first, second;
};
HETRA_STRUCT(Pair, first, second);

TEST_CASE("operands are read in the order in which the CPU reads them", "[everywhere]") {
  constexpr Kernel ordered{"ordered", [](auto i, auto y) {
                             auto j = k::var(i, 0);
                             auto slots = k::array<4>(i, 0);
                             const auto advance = [&] { return j++; };
                             slots[advance()] = j;
                             slots[advance()] += j;
                             const auto next = [&] { return ++j; };
                             const auto shifted = j << next();
                             y[i] = slots[0] * 1000 + slots[1] * 100 + shifted;
                             auto pair = k::var(i, Pair{});
                             pair = {j, next()};
                             y[i] = y[i] * 100 + pair.first * 10 + pair.second;
                           }};
  require_as_native<int>(2, ordered);
}

enum class Side : std::uint8_t { left, right };
constexpr std::array signs{-1, 1};

TEST_CASE("a value has the limits of the type that it stands for", "[everywhere]") {
  constexpr Kernel limited{
      "limited", [](auto i, auto y) {
        const auto distance = i + 10.0;
        auto nearest = k::var(i, std::numeric_limits<decltype(distance)>::infinity());
        nearest = k::min(nearest, distance);
        y[i] = nearest * sizeof(k::Plain<decltype(distance)>) * k::at(signs, k::cast<Side>(i % 2));
      }};
  require_as_native<double>(8, limited);
}

TEST_CASE("an exit guards the accesses behind it", "[everywhere]") {
  constexpr Kernel search{"search", [](auto i, auto x, auto y) {
                            if (k::exit_if(i >= y.size())) return;
                            k::loop(i, i + 1000, [&](auto j) {
                              y[i] = j;
                              return k::stop_if(x[j] != 0);
                            });
                          }};
  in_every_setting(Passes::every, [&](Runtime& rt) {
    const auto y = rt.buffer<Index>(6);
    rt.parallel_for(40, search, in(buffer_of<int>(rt, {0, 0, 1, 0, 0, 1})), out(y));
    CHECK(values_of(rt, y) == std::vector<Index>{2, 2, 2, 5, 5, 5});
  });
}

TEST_CASE("an exit that devices could not follow is refused") {
  Runtime rt({.devices = "cpu"});
  const auto refuses = [&](auto body, const char* text) {
    CHECK_THROWS_WITH(rt.parallel_for(4, Kernel{"k", body}, out(rt.buffer<int>(4))),
                      contains(text));
  };
  refuses(
      [](auto i, auto y) {
        [&] {
          if (k::exit_if(i == 0)) return;
          y[i] = 1;
        }();
        y[i] = 2;
      },
      "k::exit_if must be used as");
  refuses(
      [](auto i, auto y) {
        k::loop(0, i, [&](auto j) {
          if (k::exit_if(j == 1)) return k::go_on;
          y[i] = 1;
          return k::go_on;
        });
      },
      "k::exit_if must be used as");
  refuses(
      [](auto i, auto y) {
        k::loop_while([] { return true; }, [&] { return k::stop_if(++y[i] > 3); });
      },
      "k::var(i, true)");
}

TEST_CASE("a range may be a list in braces") {
  constexpr Kernel flat{"flat", [](auto i, auto j, auto a) { a(i, j) += 1; }};
  constexpr Kernel solid{"solid",
                         [](auto i, auto j, auto l, auto total) { total[0] += i + j + l; }};
  Runtime rt({.devices = "cpu"});
  std::vector<int> a(81);
  Index total = 0;
  rt.parallel_for({9, 9}, flat, inout(rt.wrap(a, Extent{9, 9})));
  rt.parallel_for({9, 0}, flat, inout(rt.wrap(a, Extent{9, 9})));
  rt.parallel_for({{1, 1}, {8, 8}}, flat, inout(rt.wrap(a, Extent{9, 9})));
  rt.parallel_for({1, Index{2}, a.size()}, solid, reduce(rt.wrap(&total, 1), plus));
  rt.wait();
  CHECK(std::ranges::count(a, 2) == 49);
  CHECK(total == 81 + 80 * 81);
}

}  // namespace
}  // namespace hetra::test
