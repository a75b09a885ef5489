// Kernels that read globals.
#include <numeric>

#include "runtime/support/everywhere.hpp"
#include "runtime/support/machines.hpp"
#include "runtime/support/trace_file.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

struct {
  double step = 0;
  std::int16_t shift = 0;
  bool takes_larger = false;
  int terms = 0;
  int table[100]{};
} global;

TEST_CASE("every device sees a global as it is at the launch", "[everywhere]") {
  constexpr Kernel shifted_copy{"shifted copy", [](auto i, auto x, auto y) {
                                  auto smaller = x[i + global.shift];
                                  auto larger = smaller;
                                  larger += 1000;
                                  y[i] = (global.takes_larger ? larger : smaller) * global.step +
                                         global.step;
                                }};
  std::vector<double> x(1100);
  std::iota(x.begin(), x.end(), 0);
  for (const Config& config : configs_under_test()) {
    Runtime rt(config);
    std::vector<double> y(900);
    for (int round = 0; round < 6; ++round) {
      global.step = 1 + round;
      global.shift = static_cast<std::int16_t>(round * 37);
      global.takes_larger = round % 3 == 2;
      rt.parallel_for(y.size(), shifted_copy, in(rt.wrap(x)), out(rt.wrap(y)));
      rt.wait();
      for (const std::size_t i : {0U, 450U, 899U})
        CHECK(y[i] == (x[i] + global.shift + (global.takes_larger ? 1000 : 0) + 1) * global.step);
    }
    global.shift = 201;
    CHECK_THROWS_WITH(rt.parallel_for(y.size(), shifted_copy, in(rt.wrap(x)), out(rt.wrap(y))),
                      contains("at index 1100"));
  }
}

TEST_CASE("a global's new values need no new compilation") {
  constexpr Kernel put_step{"put step", [](auto i, auto y) { y[i] = global.step; }};
  const TraceFile file;
  {
    Runtime rt = runtime_with(1, 1, {.trace = file.path()});
    const auto y = rt.buffer<double>(8);
    for (int round = 0; round < 20; ++round) {
      global.step = round;
      rt.parallel_for(8, put_step, out(y), on("cuda")).get();
    }
  }
  CHECK(file.read().events("compile").size() == 2);
}

TEST_CASE("a global that changes before its launch has ended fails it") {
  constexpr Kernel add_step{"add step", [](auto i, auto y) { y[i] += global.step; }};
  Runtime rt = runtime_with(2);
  const auto y = rt.buffer<double>(8);
  {
    const auto holds_it_back = rt.host_view(out(y));
    rt.parallel_for(8, add_step, inout(y));
    global.step += 1;
  }
  CHECK_THROWS_WITH(rt.wait(),
                    contains("add step") && contains("changed before the launch had ended"));
}

TEST_CASE("globals that would need endless compiling are refused") {
  Runtime rt = runtime_with(1);
  const auto y = rt.buffer<int>(4);
  constexpr Kernel unrolled{"unrolled", [](auto i, auto v) {
                              for (int term = 0; term < global.terms; ++term) v[i] += 1;
                            }};
  for (global.terms = 0; global.terms < 16; ++global.terms)
    rt.parallel_for(4, unrolled, inout(y)).get();
  CHECK_THROWS_WITH(rt.parallel_for(4, unrolled, inout(y)), contains("more than 16 ways"));

  constexpr Kernel tabled{"tabled", [](auto i, auto v) {
                            for (const int entry : global.table) v[i] ^= entry;
                          }};
  rt.parallel_for(4, tabled, inout(y)).get();
  std::iota(std::begin(global.table), std::end(global.table), 1);
  CHECK_THROWS_WITH(rt.parallel_for(4, tabled, inout(y)), contains("more than 64 global values"));

  constexpr Kernel counting{"counting", [](auto i, auto v) { v[i] = ++global.terms; }};
  CHECK_THROWS_WITH(rt.parallel_for(4, counting, out(y)), contains("something else each time"));
}

}  // namespace
}  // namespace hetra::test
