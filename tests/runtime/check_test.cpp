// --check and --shuffle find the mistakes that they are for.
#include <set>

#include "runtime/support/gate.hpp"
#include "runtime/support/machines.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

struct Checking {
  Runtime rt = runtime_with(2, 1, {.check = true});
  std::vector<int> values = std::vector(64, 0);
  Buffer<int> all = rt.wrap(values);
};

TEST_CASE_METHOD(Checking, "an access outside the declared box") {
  rt.submit("beyond", [](auto part) { part[4] = 1; }, out(all.slice(0, 4)));
  CHECK_THROWS_WITH(rt.wait(),
                    contains("'beyond' (" __FILE__) && contains("element (4) of argument 1"));
  CHECK(values[4] == 0);

  rt.submit("column", [](auto tile) { tile(0, 3) = 1; }, out(rt.buffer<int>(Extent{3, 3})));
  CHECK_THROWS_WITH(rt.wait(), contains("element (0, 3)"));

  rt.submit(
      "listed", [](auto& parts) { parts[1][2] = 1; },
      std::vector{out(all.slice(0, 2)), out(all.slice(2, 4))});
  CHECK_THROWS_WITH(rt.wait(), contains("element (2)"));
}

TEST_CASE_METHOD(Checking, "an access outside the declared footprint") {
  constexpr Kernel ahead{"ahead", [](auto i, auto from, auto to) { to[i] = from[i + 2]; }};
  rt.parallel_for(60, ahead, in(all, halo(1)), out(rt.buffer<int>(60)));
  CHECK_THROWS_WITH(rt.wait(), contains("outside its declared footprint"));
  rt.parallel_for(60, ahead, in(all, halo(2)), out(rt.buffer<int>(60)));
  CHECK_NOTHROW(rt.wait());
}

TEST_CASE_METHOD(Checking, "overlapping writes by chunks") {
  const std::vector<int> places{0, 1, 2, 1};
  rt.parallel_for(4, Kernel{"scatter", [](auto i, auto at, auto to) { to[at[i]] = i + 1; }},
                  in(rt.wrap(places)), out(all));
  CHECK_THROWS_WITH(rt.wait(), contains("not independent: element (1)"));

  const Kernel by_hand{"by hand", cpu([](Box<1>, View<int> to) { ++to.data()[9]; })};
  rt.parallel_for(64, by_hand, inout(all));
  CHECK_THROWS_WITH(rt.wait(), contains("not independent: element (9)"));
}

TEST_CASE_METHOD(Checking, "a read of what was never written") {
  const auto owned = rt.buffer<int>(8);
  CHECK_THROWS_WITH(rt.host_view(in(owned)), contains("never written"));
  rt.submit("half", [](auto part) { std::ranges::fill(part, 1); }, out(owned.slice(0, 4)));
  CHECK(rt.submit("written", [](auto whole) { return whole[3]; }, in(owned)).get() == 1);
  rt.submit("unwritten", [](auto whole) { return whole[4]; }, in(owned));
  CHECK_THROWS_WITH(rt.wait(), contains("'unwritten'") && contains("never written"));
}

TEST_CASE("a seed shuffles the order, and gives the same one again") {
  const auto order_with = [](std::uint64_t seed) {
    Runtime rt = runtime_with(1, 0, {.shuffle = seed});
    std::vector<int> order;
    const auto start = rt.buffer<int>(1);
    Gate submitted;
    rt.submit("start", [&](auto) { submitted.wait(); }, out(start));
    for (int i = 0; i < 8; ++i)
      rt.submit("unordered", [&order, i](auto) { order.push_back(i); }, in(start));
    submitted.open();
    rt.wait();
    return order;
  };
  CHECK(order_with(1) == order_with(1));
  CHECK(std::set{order_with(1), order_with(2), order_with(3)}.size() == 3);
}

}  // namespace
}  // namespace hetra::test
