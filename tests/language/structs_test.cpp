// Structs as elements, arguments and variables; local arrays; and tables.
#include <complex>
#include <numeric>

#include "language/settings.hpp"

namespace shapes {

enum class Phase : std::uint8_t { solid, liquid };

struct Vec {
  double x, y;
  bool operator==(const Vec&) const = default;
};
HETRA_STRUCT(Vec, x, y);

auto operator+(const hetra::k::Like<Vec> auto& a, const hetra::k::Like<Vec> auto& b) {
  return hetra::k::make<Vec>(a.x + b.x, a.y + b.y);
}

// It has padding in the middle and at the end.
struct Body {
  bool is_fixed;
  Vec at;
  std::int16_t charge;
  float history[3];
  std::array<Vec, 2> ends;
  std::complex<float> wave;
  int cell;
  Phase phase;
  bool operator==(const Body&) const = default;
};

}  // namespace shapes

HETRA_STRUCT(shapes::Body, is_fixed, at, charge, history, ends, wave, cell, phase);

namespace hetra::test {
namespace {

using shapes::Body;
using shapes::Phase;
using shapes::Vec;

struct Rules {
  std::int8_t sign;
  Index shift;
  Vec push;
  int weights[20];
};
HETRA_STRUCT(Rules, sign, shift, push, weights);

constexpr Index count = 203;

constexpr Kernel make_bodies{
    "bodies", [](auto i, auto rules, auto p) {
      auto body = k::var(i, Body{.charge = -3, .history = {1, 2, 3}, .phase = Phase::liquid});
      body.is_fixed = i % 3 == 0;
      body.at = k::make<Vec>(0.5 * i, 2.0) + rules.push;
      body.ends[i % 2] = {body.at.y, -1.0};
      body.wave = k::complex(k::cast<float>(i), 1.0F);
      body.cell = rules.sign * rules.weights[i % 20];
      p[i] = body;
      p[i].history[i % 3] += p[i].history[(i + 1) % 3];
      k::when(p[i].is_fixed, [&] { p[i].phase = Phase::solid; });
      p[i].charge += k::select(p[i].phase == Phase::solid, 100, k::cast<int>(p[i].phase));
      std::swap(p[i].ends[0], p[i].at);
      p[i].ends[1] = k::select(i % 5 == 0, p[i].at, Vec{7, 8});
      auto history = p[i].history;  // a pointer
      history[2] *= 2;
    }};

TEST_CASE("nested structs with arrays are elements, arguments and variables", "[everywhere]") {
  Rules rules{-2, 0, {0.25, 1}};
  std::iota(std::begin(rules.weights), std::end(rules.weights), 5);
  require_as_native<Body>(count, make_bodies, rules);
}

TEST_CASE("writing one member keeps the others, and may read them from other elements",
          "[everywhere]") {
  constexpr Kernel set_x{"set", [](auto i, auto p) { p[i].x = i; }};
  constexpr Kernel pull{"pull", [](auto i, auto rules, auto p) { p[i].y += p[i + rules.shift].x; }};
  in_every_setting(Passes::usual, [&](Runtime& rt) {
    const auto p = rt.buffer<Vec>(count);
    rt.fill(p, {-1, 10});
    rt.parallel_for(count, set_x, out(p));
    rt.parallel_for(count - 2, pull, Rules{.shift = 2}, inout(p));
    const std::vector<Vec> found = values_of(rt, p);
    CHECK(found[100] == Vec{100, 112});
    CHECK(found.back() == Vec{count - 1, 10});
    CHECK_THROWS_WITH(rt.parallel_for(count - 2, pull, Rules{.shift = 3}, inout(p)),
                      contains("but its extent is 203"));
  });
}

TEST_CASE("a conflict in one member is refused") {
  constexpr Kernel shift{"shift", [](auto i, auto p) { p[i].x = p[i + 1].x; }};
  Runtime rt({.devices = "cpu"});
  CHECK_THROWS_WITH(rt.parallel_for(8, shift, inout(rt.buffer<Vec>(9))),
                    contains("the same memory"));
}

TEST_CASE("members are reduced into, and updated by atomics", "[everywhere]") {
  constexpr Kernel gather{"gather", [](auto i, auto total, auto bins, auto p) {
                            total[0].push = total[0].push + k::make<Vec>(1.0, 0.5 * i);
                            total[0].weights[i % 20] += 1;
                            bins[i % 3].x += 2;
                            k::atomic_add(p[i % 2].history[i % 3], 1);
                          }};
  const auto add = [](Rules a, const Rules& b) {
    a.push = a.push + b.push;
    for (int at = 0; at < 20; ++at) a.weights[at] += b.weights[at];
    return a;
  };
  in_every_setting(Passes::usual, [&](Runtime& rt) {
    const auto total = rt.buffer<Rules>(1);
    const auto bins = rt.buffer<Vec>(3);
    const auto p = buffer_of(rt, std::vector<Body>(2));
    rt.parallel_for(600, gather, reduce(total, add, Rules{}), reduce(bins, plus), inout(p));
    CHECK(values_of(rt, total)[0].push == Vec{600, 599 * 150});
    CHECK(values_of(rt, total)[0].weights[19] == 30);
    CHECK(values_of(rt, bins) == std::vector<Vec>(3, {400, 0}));
    CHECK(values_of(rt, p)[1].history[2] == 100);
  });
}

constexpr auto squares = [] {
  std::array<std::int16_t, 100> table{};
  for (std::size_t at = 0; at < table.size(); ++at)
    table[at] = static_cast<std::int16_t>(at * at - 50);
  return table;
}();
constexpr Vec directions[]{{1, 0}, {0, 1}, {-1, 0}};
constexpr std::array<std::array<float, 6>, 3> rows{{{1, 2, 3, 4, 5, 6}, {7}, {-INFINITY, 9}}};

constexpr Kernel tally{"tally", [](auto i, auto y) {
                         auto few = k::array<4>(i, 1);
                         auto many = k::array<40>(i, 0.5);
                         auto grid = k::array<5>(i, k::array<3>(i, Vec{1, 2}));
                         k::loop(0, i % 50, [&](auto j) {
                           few[(i + j) % 4] += 1;
                           many[j * 7 % 40] += k::at(squares, (i + j) % 100);
                           grid[j % 5][i % 3].y += few[j % 4];
                           grid[1][j % 3] = grid[2][0] + k::at(directions, j % 3);
                         });
                         const auto before = many;
                         many.fill(2);
                         y[i] = before[i % 40] + many[3] + grid[i % 5][i % 3].y + grid[1][2].x +
                                k::max(k::at(rows, i % 3)[i % 6], -1);
                         for (const auto& each : few) y[i] += each;
                         y[i] += k::sum(0, i % 9, [&](auto j) { return before[j]; });
                       }};

TEST_CASE("local arrays and tables take computed indices", "[everywhere]") {
  require_as_native<double>(count, tally);
}

TEST_CASE("--check finds an index outside a local array or a table") {
  constexpr Kernel local{"local", [](auto i, auto y) { y[i] = k::array<4>(i, 0)[i]; }};
  constexpr Kernel table{"table", [](auto i, auto y) { y[i] = k::at(squares, i - 1); }};
  Runtime rt({.devices = "cpu", .check = true});
  rt.parallel_for(5, local, out(rt.buffer<int>(5)));
  CHECK_THROWS_WITH(rt.wait(), contains("index 4 is outside a local array or table of 4"));
  rt.parallel_for(5, table, out(rt.buffer<int>(5)));
  CHECK_THROWS_WITH(rt.wait(), contains("index -1 is outside"));
}

std::array<int, 20> changing{};

TEST_CASE("a table that is a global is read as it is at the launch", "[everywhere]") {
  constexpr Kernel look{"look", [](auto i, auto y) { y[i] = k::at(changing, i); }};
  in_every_setting(Passes::usual, [&](Runtime& rt) {
    const auto y = rt.buffer<int>(20);
    for (const int value : {3, 4}) {
      changing[17] = value;
      rt.parallel_for(20, look, out(y));
      CHECK(values_of(rt, y)[17] == value);
    }
  });
}

TEST_CASE("structs travel between ranks") {
  constexpr Kernel set{"set", [](auto i, auto p) { p[i] = k::make<Vec>(1.0 * i, 1.0); }};
  constexpr Kernel pull{"pull", [](auto i, auto p, auto q) { q[i].y = p[i + 1].x + p[i - 1].y; }};
  for (const std::string& result : on_ranks({.ranks = 3}, [&](Runtime& rt) {
         const std::array p{rt.buffer<Vec>(30), rt.buffer<Vec>(30)};
         for (const auto& each : p) {
           rt.distribute(each, Ownership<1>{{{0, 10}, 0}, {{10, 20}, 1}, {{20, 30}, 2}});
           rt.parallel_for(30, set, out(each));
         }
         rt.parallel_for(Box<1>{1, 29}, pull, in(p[0]), out(p[1]));
         return values_of(rt, p[1])[19] == Vec{19, 21} ? "right" : "wrong";
       }))
    CHECK(result == "right");
}

}  // namespace
}  // namespace hetra::test
