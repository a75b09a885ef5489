// Wrapping memory, the bytes that move, and the budget of a device.
#include <numeric>
#include <thread>

#include "runtime/support/gate.hpp"
#include "runtime/support/machines.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

constexpr Kernel plus_one_into{"next", [](auto i, auto from, auto to) { to[i] = from[i] + 1; }};
constexpr Kernel increment{"increment", [](auto i, auto words) { words[i] += 1; }};
constexpr Kernel smooth{"smooth", [](auto i, auto j, auto from, auto to) {
                          to(i, j) = from(i - 1, j) + from(i + 1, j);
                        }};

std::uint64_t received(const Runtime& rt, int gpu = 0) {
  return rt.usage().at(1 + gpu).bytes_received;
}
std::uint64_t sent(const Runtime& rt, int gpu = 0) { return rt.usage().at(1 + gpu).bytes_sent; }

TEST_CASE("an adopted vector lasts as long as its tasks, and no longer") {
  Runtime rt({.simulate = "workstation"});
  const auto result = rt.buffer<int>(100);
  for (const int value : {3, 8}) {
    auto values = std::make_shared<const std::vector<int>>(100, value);
    const std::weak_ptr<const std::vector<int>> watched = values;
    {
      const auto held = rt.host_view(overwrite(result));
      rt.parallel_for(100, plus_one_into, in(rt.adopt(std::move(values))), out(result),
                      on(rt.devices().at(1).id()));
      CHECK_FALSE(watched.expired());
    }
    CHECK(std::ranges::count(rt.host_view(in(result)), value + 1) == 100);
    while (!watched.expired()) rt.wait();
  }
  CHECK(rt.adopt(std::vector<int>{}).size() == 0);
}

TEST_CASE("a CPU variant with a small cost runs inside its submit, once its data is ready") {
  Runtime rt({.devices = "cpu"});
  const auto x = rt.buffer<int>(1);
  const auto set_to = [&](int value) {
    return rt.submit("set", Variants{cpu([value](View<int> own) { own[0] = value; })}, out(x),
                     cost(Cost{100}));
  };
  CHECK(set_to(1).ready());
  {
    const auto held = rt.host_view(in(x));
    CHECK_FALSE(set_to(2).ready());
    CHECK(held[0] == 1);
  }
  CHECK(rt.host_view(in(x))[0] == 2);
}

TEST_CASE("wrapping live memory again gives the same buffer, or throws") {
  Runtime rt = runtime_with(1);
  std::vector<int> values(48);
  {
    const auto whole = rt.wrap(values);
    CHECK(rt.wrap(std::span(values).subspan(10, 5)).overlaps(whole.slice(14, 15)));
    CHECK_FALSE(rt.wrap(std::span(values).subspan(10, 5)).overlaps(whole.slice(15, 16)));
    CHECK_THROWS_WITH(rt.wrap(values, Extent{6, 8}), contains("overlaps"));
    CHECK_THROWS_WITH(rt.wrap(values, Extent{7, 7}), contains("cannot wrap 48 elements as 7 x 7"));
    rt.submit("uses it", [](auto) {}, inout(whole));
  }
  CHECK_THROWS_WITH(rt.wrap(values, Extent{6, 8}), contains("wait() first"));
  rt.wait();

  const auto left = rt.wrap(values.data(), Extent{6, 4}, Strides{8});
  const auto right = rt.wrap(values.data() + 4, Extent{6, 4}, Strides{8});
  CHECK_FALSE(left.overlaps(right));
  CHECK_THROWS_WITH(rt.wrap(values.data() + 2, Extent{6, 4}, Strides{8}), contains("overlaps"));
  CHECK_THROWS_WITH(rt.wrap(values.data(), Extent{2, 9}, Strides{8}), contains("strides"));
}

TEST_CASE("empty buffers and ranges are no special case") {
  Runtime rt = runtime_with(2, 1);
  std::vector<int> none;
  rt.parallel_for(0, increment, inout(rt.wrap(none)));
  CHECK(rt.submit(
              "sizes", [](auto a, auto b) { return a.size() + b.size(); }, in(rt.wrap(none)),
              out(rt.buffer<int>(Extent{3, 0})))
            .get() == 0);
}

TEST_CASE("a device gets only what its chunk touches, and keeps it") {
  Runtime rt = runtime_with(1, 1, {.split = "static:3,1"});
  const std::vector<int> input(1000, 1);
  const auto from = rt.wrap(input);
  const auto to = rt.buffer<int>(1000);
  for (int repeat = 0; repeat < 3; ++repeat) {
    rt.parallel_for(1000, plus_one_into, in(from), out(to));
    rt.wait();
  }
  CHECK(received(rt) == 250 * sizeof(int));
  CHECK(sent(rt) == 0);
  CHECK(rt.usage()[1].peak_memory == sizeof(int) * 2 * (250 + 250 / 64));  // with room for halos
  CHECK(rt.host_view(in(to.slice(990, 1000)))[9] == 2);
  CHECK(sent(rt) == 10 * sizeof(int));
}

TEST_CASE("a new buffer is not sent to the kernel that first writes some of it") {
  constexpr Kernel every_other{"every other",
                               [](auto i, auto first, auto x) { x[2 * i + first] = first + 1; }};
  Runtime rt = runtime_with(1, 2);
  const auto values = rt.buffer<int>(100);
  rt.parallel_for(50, every_other, 0, out(values), on("cuda:0"));
  rt.wait();
  CHECK(received(rt) == 0);
  rt.parallel_for(50, every_other, 1, out(values), on("cuda:1"));
  const auto view = rt.host_view(in(values));
  CHECK(std::ranges::count(view, 1) == 50);
  CHECK(std::ranges::count(view, 2) == 50);
}

TEST_CASE("wrapped memory is the program's again after a wait") {
  Runtime rt = runtime_with(1, 1);
  std::vector<int> values(100);
  for (int round = 1; round <= 3; ++round) {
    rt.parallel_for(100, increment, inout(rt.wrap(values)), on("cuda"));
    rt.wait();
    CHECK(values.back() == 11 * round - 10);
    values.back() += 10;
  }
}

TEST_CASE("an iterated stencil exchanges only halos, directly between peers") {
  Runtime rt = runtime_with(1, 2, {.split = "static:0,1,1"});
  auto a = rt.buffer<int>(Extent{42, 16});
  auto b = rt.buffer<int>(Extent{42, 16});
  for (const auto& grid : {a, b}) std::ranges::fill(rt.host_view(out(grid)), 0);
  const auto sweeps = [&](int count) {
    for (; count > 0; --count, std::swap(a, b)) {
      rt.parallel_for(Box<2>{{1, 0}, {41, 16}}, smooth, in(a), out(b));
    }
    rt.wait();
    return std::array{received(rt, 0), sent(rt, 0), received(rt, 1), sent(rt, 1)};
  };
  const auto before = sweeps(4);
  const auto after = sweeps(10);
  for (std::size_t i = 0; i < 4; ++i) CHECK(after[i] - before[i] == sizeof(int) * 10 * 16);
}

TEST_CASE("one buffer of ten times the budget runs under one kernel") {
  constexpr std::size_t budget = 40'000;
  Runtime rt = runtime_with(1, 1, {.split = "static:0,1", .device_memory = budget});
  std::vector<int> values(10 * budget / sizeof(int));
  std::iota(values.begin(), values.end(), 0);
  std::vector<int> expected(values.size());
  std::iota(expected.begin(), expected.end(), 3);
  const auto all = rt.wrap(values);
  for (int i = 0; i < 3; ++i) rt.parallel_for(all.size(), increment, inout(all));
  rt.wait();
  CHECK(values == expected);
  CHECK(rt.usage()[0].chunks == 0);
  CHECK(rt.usage()[1].peak_memory <= budget);
}

TEST_CASE("the least recently used buffer is evicted, and written back") {
  Runtime rt = runtime_with(1, 1, {.device_memory = 800});
  const std::array buffers{rt.buffer<int>(100), rt.buffer<int>(100), rt.buffer<int>(100)};
  for (const auto& buffer : buffers) std::ranges::fill(rt.host_view(out(buffer)), 0);
  for (const std::size_t i : {0, 1, 0, 2, 0}) {
    rt.parallel_for(100, increment, inout(buffers[i]), on("cuda")).get();
  }
  CHECK(received(rt) == 1200);
  CHECK(sent(rt) == 400);
  CHECK(rt.host_view(in(buffers[1]))[99] == 1);
  CHECK(sent(rt) == 400);
}

TEST_CASE("a task that does not fit goes to another device, or says what it lacks") {
  Runtime rt = runtime_with(1, 1, {.device_memory = 1000});
  const auto large = rt.buffer<char>(1001);
  const auto on_gpu = cuda([](CudaStream, auto bytes) { bytes[0] = 'g'; });
  rt.submit("either", Variants{cpu([](auto bytes) { bytes[0] = 'c'; }), on_gpu}, out(large));
  CHECK(rt.host_view(in(large))[0] == 'c');
  rt.submit("too large", Variants{on_gpu}, out(large));
  CHECK_THROWS_WITH(rt.wait(), contains("'too large'") && contains("1001 bytes on cuda:0") &&
                                   contains("the buffer of 1001 elements from " __FILE__));
}

TEST_CASE("the next task's data is fetched while one computes") {
  Runtime rt = runtime_with(1, 1);
  const std::vector<char> input(300);
  const auto bytes = rt.wrap(input);
  Gate gate;
  for (int i = 0; i < 300; i += 100) {
    rt.submit("held", Variants{cuda([&](CudaStream, auto) { gate.wait(); })},
              in(bytes.slice(i, i + 100)));
  }
  while (received(rt) < 300) std::this_thread::yield();
  CHECK(rt.usage()[1].chunks == 0);
  gate.open();
  rt.wait();
}

TEST_CASE("a dropped buffer leaves the device") {
  Runtime rt = runtime_with(1, 1, {.device_memory = 1000});
  for (int i = 0; i < 20; ++i) {
    rt.submit("fill", Variants{cuda([](CudaStream, auto) {})}, out(rt.buffer<char>(600)));
    rt.wait();
  }
  CHECK(sent(rt) == 0);
}

}  // namespace
}  // namespace hetra::test
