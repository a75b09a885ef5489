// What may run side by side, what a task can be given, and how it is waited for.
#include <latch>
#include <numeric>
#include <thread>

#include "runtime/support/gate.hpp"
#include "runtime/support/machines.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

// Each task waits for the other to start, so an edge between the two would hang the test.
void run_together(Runtime& rt, const auto& first, const auto& second) {
  std::latch both(2);
  const auto meet = [&](auto) { both.arrive_and_wait(); };
  rt.submit("first", meet, first);
  rt.submit("second", meet, second);
  rt.wait();
}

long fibonacci(Runtime& rt, int n) {
  if (n < 2) return n;
  auto left = rt.submit("fibonacci", [&rt, n] { return fibonacci(rt, n - 1); });
  auto right = rt.submit("fibonacci", [&rt, n] { return fibonacci(rt, n - 2); });
  if (n % 2 == 0) rt.wait();
  return left.get() + right.get();
}

TEST_CASE("accesses that do not conflict run side by side") {
  Runtime rt = runtime_with(2);
  std::vector<int> cells(64);
  const auto grid = rt.wrap(cells, Extent{8, 8});
  CHECK_NOTHROW(run_together(rt, in(grid), in(grid)));
  CHECK_NOTHROW(run_together(rt, reduce(grid, plus), reduce(grid, plus)));
  // These interleave in memory.
  CHECK_NOTHROW(
      run_together(rt, out(grid.slice({{0, 0}, {8, 4}})), out(grid.slice({{0, 4}, {8, 8}}))));
}

TEST_CASE("commuting tasks run one at a time, in any order") {
  Runtime rt = runtime_with(3);
  std::vector<std::vector<int>> order(1);
  const auto log = rt.wrap(order);
  const auto late = rt.buffer<int>(1);
  Gate gate;
  rt.submit("slow", [&](auto) { gate.wait(); }, out(late));
  rt.submit("held up", [](auto list, auto) { list[0].push_back(-1); }, commute(log), in(late));
  std::vector<Future<>> others(200);
  for (auto& other : others) {
    other = rt.submit("free", [](auto list) { list[0].push_back(1); }, commute(log));
  }
  for (auto& other : others) other.get();
  gate.open();
  rt.wait();
  CHECK(order[0].size() == 201);
  CHECK(order[0].back() == -1);
}

TEST_CASE("reductions in tasks") {
  Runtime rt = runtime_with(3);
  std::vector<long> values{5, 2, 100, -100, 0};
  const auto all = rt.wrap(values);
  for (long i = 1; i <= 10; ++i) {
    rt.submit(
        "reduce",
        [i](auto sum, auto product, auto least, auto most, auto bits) {
          sum[0] += i;
          product[0] *= i;
          least[0] = std::min(least[0], i);
          most[0] = std::max(most[0], -i);
          bits[0] |= 1L << i;
        },
        reduce(all.slice(0, 1), plus), reduce(all.slice(1, 2), multiplies),
        reduce(all.slice(2, 3), minimum), reduce(all.slice(3, 4), maximum),
        reduce(all.slice(4, 5), std::bit_or<long>{}, 0));
  }
  // Another operation has to wait for the sums.
  rt.submit("double", [](auto sum) { sum[0] *= 2; }, reduce(all.slice(0, 1), multiplies));
  rt.wait();
  CHECK(values == std::vector<long>{120, 7257600, 1, -1, 2046});
}

TEST_CASE("a task takes values, scratch memory and a list of accesses") {
  Runtime rt = runtime_with(2);
  std::vector<int> values(40);
  std::iota(values.begin(), values.end(), 0);
  const auto buffer = rt.wrap(values);
  std::vector<Access<const int>> evens;
  for (int i = 0; i < 40; i += 2) evens.push_back(in(buffer.slice(i, i + 1)));
  rt.submit("change", [](auto one) { one[0] = 1000; }, out(buffer.slice(38, 39)));
  auto sum = rt.submit(
      std::string(600, 'n'),
      [](auto& parts, std::unique_ptr<int>& start, View<int, 2> room) {
        room(2, 4) = *start;
        for (const auto& part : parts) room(2, 4) += part[0];
        return room(2, 4);
      },
      evens, std::make_unique<int>(7), scratch<int>(Extent{3, 5}));
  CHECK(sum.get() == 7 + 342 + 1000);
  CHECK_THROWS_WITH(sum.get(), contains("already taken"));
}

TEST_CASE("ready tasks run by priority") {
  Runtime rt = runtime_with(1);
  std::vector<int> order;
  const auto start = rt.buffer<int>(1);
  Gate submitted;
  rt.submit("start", [&](auto) { submitted.wait(); }, out(start));
  for (const int rank : {0, -3, 5, 1, -1, 9}) {
    rt.submit("ranked", [&order, rank](auto) { order.push_back(rank); }, in(start), priority(rank));
  }
  submitted.open();
  rt.wait();
  CHECK(order == std::vector{9, 5, 1, 0, -1, -3});
}

TEST_CASE("waiting inside tasks ends on any number of cores") {
  Runtime rt = runtime_with(GENERATE(1, 2, 4));
  CHECK(fibonacci(rt, 15) == 610);
}

TEST_CASE("a future and a host view wait for just what they need") {
  Runtime rt = runtime_with(2);
  const auto buffer = rt.buffer<int>(2);
  Gate gate;
  auto slow = rt.submit("slow", [&](auto) { gate.wait(); }, out(buffer.slice(0, 1)));
  auto quick = rt.submit("quick", [](auto one) { return one[0] = 4; }, out(buffer.slice(1, 2)));
  CHECK(quick.get() == 4);
  CHECK(rt.host_view(in(buffer.slice(1, 2)))[0] == 4);
  CHECK_FALSE(slow.ready());
  gate.open();
  slow.get();
}

TEST_CASE("tasks run while the program does not wait") {
  Runtime rt = runtime_with(1);
  Gate ran;
  auto future = rt.submit("alone", [&] { ran.open(); });
  ran.wait();
  CHECK_NOTHROW(future.get());
}

TEST_CASE("a parent holds its accesses until its children end") {
  Runtime rt = runtime_with(3);
  const auto cell = rt.buffer<int>(1);
  Gate gate;
  Gate body_ended;
  rt.submit(
      "parent",
      [&](auto) {
        rt.submit("child", [&](auto one) { gate.wait(), one[0] = 3; }, out(cell));
        body_ended.open();
      },
      out(cell));
  auto reader = rt.submit("reader", [](auto one) { return one[0]; }, in(cell));
  body_ended.wait();
  CHECK_FALSE(reader.ready());
  gate.open();
  CHECK(reader.get() == 3);
}

TEST_CASE("a weak parent starts before its data is ready") {
  Runtime rt = runtime_with(2);
  const auto cell = rt.buffer<int>(1);
  Gate parent_ran;
  rt.submit("writer", [&](auto one) { parent_ran.wait(), one[0] = 3; }, out(cell));
  rt.submit(
      "parent",
      [&](const Buffer<int>& own) {
        rt.submit("child", [](auto one) { one[0] *= 2; }, inout(own));
        parent_ran.open();
      },
      weak(inout(cell)));
  CHECK(rt.host_view(in(cell))[0] == 6);
}

TEST_CASE("a task may give its children buffers of its own") {
  Runtime rt = runtime_with(2, 1);
  auto result = rt.submit("parent", [&] {
    std::vector<int> local(8, 1);
    const auto wrapped = rt.wrap(local);
    const auto owned = rt.buffer<int>(8);
    constexpr Kernel next{"next", [](auto i, auto from, auto to) { to[i] = from[i] + 1; }};
    rt.parallel_for(8, next, in(wrapped), out(owned), on("cuda"));
    rt.parallel_for(8, next, in(owned), out(wrapped), on("cuda"));
    rt.wait();
    return local;
  });
  CHECK(result.get() == std::vector(8, 3));
}

TEST_CASE("several threads submit and wait") {
  Runtime rt = runtime_with(2, 1, {.window = 64});
  std::vector<long> shared(1);
  const auto total = rt.wrap(shared);
  std::atomic<int> wrong = 0;
  constexpr Kernel count{"count", [](auto i, auto own) { own[i] += 1; }};
  const auto client = [&] {
    std::vector<long> own(4);
    for (long round = 1; round <= 20; ++round) {
      const auto buffer = rt.wrap(own);
      for (int i = 0; i < 50; ++i) rt.submit("add", [](auto sum) { ++sum[0]; }, inout(total));
      rt.parallel_for(4, count, inout(buffer), on("cuda"));
      rt.wait();
      if (own != std::vector(4, round)) ++wrong;
    }
  };
  {
    const std::array clients{std::jthread(client), std::jthread(client), std::jthread(client)};
  }
  CHECK(wrong == 0);
  CHECK(shared[0] == 3000);
}

TEST_CASE("the window bounds the pending tasks") {
  const bool nested = GENERATE(false, true);
  Runtime rt = runtime_with(nested ? 1 : 2, 0, {.window = 100});
  const auto cell = rt.buffer<int>(1);
  std::atomic<int> ended = 0;
  int most_pending = 0;
  const auto submit_all = [&](auto&&...) {
    for (int i = 0; i < 5000; ++i) {
      rt.submit("link", [&](auto) { ++ended; }, out(cell));
      most_pending = std::max(most_pending, i + 1 - ended);
    }
  };
  if (nested) {
    rt.submit("parent", submit_all, out(cell));
  } else {
    submit_all();
  }
  rt.wait();
  CHECK(ended == 5000);
  CHECK(most_pending <= (nested ? 164 : 100));
}

TEST_CASE("two runtimes share a process") {
  Runtime outer = runtime_with(1);
  Runtime inner = runtime_with(1);
  CHECK(outer.submit("outer", [&] { return fibonacci(inner, 8); }).get() == 21);
  CHECK_THROWS_WITH(
      outer.submit("mixed", [](auto) {}, out(inner.buffer<int>(1))), contains("another runtime"));
}

TEST_CASE("the destructor drains and writes back, and handles outlive it") {
  std::vector<int> values(4);
  Buffer<int> buffer;
  Future<int> future;
  {
    Runtime rt = runtime_with(1, 1);
    buffer = rt.wrap(values);
    rt.parallel_for(4, Kernel{"fill", [](auto i, auto to) { to[i] = 7; }}, out(buffer), on("cuda"));
    future = rt.submit("answer", [] { return 42; });
  }
  CHECK(values == std::vector(4, 7));
  CHECK(future.get() == 42);
  CHECK(buffer.slice(1, 3).size() == 2);
}

}  // namespace
}  // namespace hetra::test
