// Misuse, tasks that throw, cancellation and failing devices.
#include <fmt/core.h>

#include <stdexcept>
#include <thread>

#include "runtime/support/gate.hpp"
#include "runtime/support/machines.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

constexpr auto nothing = [](auto&&...) {};
constexpr Kernel count_up{"increment", [](auto i, auto words) { words[i] += 1; }};

auto throwing(const char* message) {
  return [message](auto&&...) { throw std::domain_error(message); };
}

TEST_CASE("a failure skips its readers transitively, and nothing else") {
  Runtime rt = runtime_with(2);
  std::vector<int> values(6);
  const auto all = rt.wrap(values);
  const auto at = [&](int i) { return all.slice(i, i + 1); };
  const auto copy = [](auto from, auto to) { to[0] = from[0] + 1; };

  auto failed = rt.submit("fails", throwing("first"), out(at(0)));
  CHECK_THROWS_AS(failed.get(), std::domain_error);
  auto skipped = rt.submit("submitted later", copy, in(at(0)), out(at(1)));
  rt.submit("reads the skipped", copy, in(at(1)), out(at(2)));
  rt.submit("unrelated", copy, in(at(3)), out(at(4)));
  CHECK_THROWS_WITH(skipped.get(), "first");
  CHECK_THROWS_WITH(rt.host_view(in(at(2))), "first");
  CHECK_THROWS_WITH(rt.wait(), "first");
  CHECK(values == std::vector{0, 0, 0, 0, 1, 0});

  rt.submit("after the wait", copy, in(at(0)), out(at(5)));
  rt.wait();
  CHECK(values[5] == 1);
}

TEST_CASE("wait rethrows the earliest submitted failure, not the first to happen") {
  Runtime rt = runtime_with(2);
  Gate gate;
  rt.submit("early", [&] { gate.wait(), throwing("early")(); });
  CHECK_THROWS(rt.submit("late", throwing("late")).get());
  gate.open();
  CHECK_THROWS_WITH(rt.wait(), "early");
  CHECK_NOTHROW(rt.wait());
}

TEST_CASE("a failure can skip a chain of any length", "[lengthy]") {
  Runtime rt = runtime_with(1, 1, {.window = 1 << 20});
  const auto cell = rt.buffer<int>(1);
  Gate gate;
  rt.submit("fails", [&](auto) { gate.wait(), throwing("no")(); }, out(cell));
  int ran = 0;
  for (int i = 0; i < 30000; ++i) rt.submit("skipped", [&](auto) { ++ran; }, inout(cell));
  for (int i = 0; i < 3000; ++i) rt.parallel_for(1, count_up, inout(cell));
  gate.open();
  CHECK_THROWS_WITH(rt.wait(), "no");
  CHECK(ran == 0);
  CHECK(rt.usage()[0].chunks + rt.usage()[1].chunks == 0);
}

TEST_CASE("a child's failure reaches the wait inside its parent, or else the one outside") {
  Runtime rt = runtime_with(GENERATE(1, 2));
  auto caught = rt.submit("catches", [&] {
    rt.submit("child", throwing("inner"));
    try {
      rt.wait();
    } catch (const std::domain_error&) {
      return true;
    }
    return false;
  });
  CHECK(caught.get());
  CHECK_NOTHROW(rt.wait());

  auto careless = rt.submit("does not wait", [&] { rt.submit("child", throwing("inner")); });
  CHECK_THROWS_WITH(careless.get(), "inner");
  CHECK_THROWS_WITH(rt.wait(), "inner");
}

TEST_CASE("the destructor passes on only the failures that nobody saw") {
  int handled = 0;
  {
    Runtime rt = runtime_with(1, 0, {.on_unobserved_failure = [&](auto) { ++handled; }});
    CHECK_THROWS(rt.submit("seen", throwing("seen")).get());
    rt.submit("unseen", throwing("unseen"));
  }
  CHECK(handled == 1);
}

TEST_CASE("cancelling one task skips it and its readers") {
  Runtime rt = runtime_with(2);
  std::vector<int> values(2);
  const auto all = rt.wrap(values);
  Gate started;
  Gate gate;
  auto running = rt.submit("running", [&](auto) { started.open(), gate.wait(); }, inout(all));
  auto victim = rt.submit("victim", [](auto one) { one[0] = 1; }, out(all.slice(0, 1)));
  auto reader = rt.submit("reader", nothing, in(all.slice(0, 1)));
  rt.submit("other", [](auto one) { one[0] = 2; }, out(all.slice(1, 2)));
  started.wait();
  CHECK_FALSE(running.cancel());
  CHECK(victim.cancel());
  gate.open();
  CHECK_THROWS_AS(victim.get(), Cancelled);
  CHECK_THROWS_AS(reader.get(), Cancelled);
  CHECK_NOTHROW(rt.wait());
  CHECK(values == std::vector{0, 2});
}

TEST_CASE("cancelling the runtime stops what was submitted before") {
  Runtime rt = runtime_with(2, 1);
  std::vector<int> values(4);
  const auto all = rt.wrap(values);
  Gate started;
  rt.submit(
      "polls",
      [&](auto) {
        started.open();
        while (!rt.cancelled()) std::this_thread::yield();
      },
      inout(all));
  rt.parallel_for(4, count_up, inout(all));
  started.wait();
  rt.cancel();
  CHECK_FALSE(rt.submit("later", [&] { return rt.cancelled(); }).get());
  rt.wait();
  CHECK(values == std::vector(4, 0));
}

TEST_CASE("misuse throws at submission, with the task's name and line") {
  Runtime rt = runtime_with(1);
  const auto buffer = rt.buffer<int>(8);
  const auto here = fmt::format("'lost' ({}:{})", __FILE__, __LINE__ + 1);
  const auto submit_lost = [&] { rt.submit("lost", nothing, in(Buffer<int>{})); };
  CHECK_THROWS_WITH(submit_lost(), contains(here));
  CHECK_THROWS_WITH(rt.submit("gpu only", Variants{cuda(nothing)}, out(buffer)),
                    contains("no device in use can run it (cpu: no CPU variant)"));
  CHECK_THROWS_WITH(rt.parallel_for(8, count_up, inout(buffer), on("cuda")), contains("on()"));
  CHECK_THROWS_WITH(rt.submit("where", nothing, on("gpu")), contains("'gpu' is not a device"));
  CHECK_THROWS_WITH(rt.parallel_for(-1, count_up, inout(buffer)), contains("not a valid range"));
  CHECK_THROWS_WITH(rt.submit("room", nothing, scratch<int>(-1)), contains("negative"));
  CHECK_THROWS_WITH(buffer.slice(4, 9), contains("[4, 9)"));
  CHECK_THROWS_WITH(rt.buffer<int>(-1), contains("extent -1"));
  CHECK_THROWS_WITH(Future<>().get(), contains("empty"));
  constexpr Kernel shift{"shift", [](auto i, auto from, auto to) { to[i + 1] = from[i]; }};
  CHECK_THROWS_AS(rt.parallel_for(7, shift, in(buffer), out(buffer)), UsageError);
  CHECK_THROWS_WITH(rt.parallel_for(7, shift, in(buffer), reduce(buffer, plus)),
                    contains("reduces into"));
  CHECK_NOTHROW(rt.wait());
}

TEST_CASE("a child may not exceed its parent") {
  Runtime rt = runtime_with(1);
  const auto buffer = rt.buffer<int>(8);
  const auto nest = [&](const auto& held, const auto& wanted) {
    rt.submit("parent", [&](auto) { rt.submit("child", nothing, wanted); }, held);
    rt.wait();
  };
  CHECK_NOTHROW(nest(out(buffer), out(buffer.slice(2, 4))));
  CHECK_THROWS_WITH(nest(out(buffer.slice(0, 4)), out(buffer.slice(2, 6))),
                    contains("writes [2, 6)"));
  CHECK_THROWS_WITH(nest(in(buffer), out(buffer)), contains("its parent, task 'parent'"));
}

TEST_CASE("a kernel can neither submit nor wait") {
  Runtime rt = runtime_with(2);
  rt.parallel_for(4, Kernel{"waits", cpu([&](Box<1>) { rt.wait(); })});
  CHECK_THROWS_WITH(rt.wait(), contains("cannot wait"));
}

TEST_CASE("a wait that an open host view makes impossible throws") {
  Runtime rt = runtime_with(1, 0, {.window = 4});
  std::vector<int> values(1);
  const auto cell = rt.wrap(values);
  {
    const auto view = rt.host_view(inout(cell));
    CHECK_NOTHROW(rt.wait());
    Future<> last;
    for (int i = 0; i < 10; ++i)
      last = rt.submit("blocked", [](auto one) { one[0] *= 2; }, inout(cell));
    CHECK_THROWS_WITH(rt.wait(), contains("would never end"));
    CHECK_THROWS_WITH(last.get(), contains("would never end"));
    CHECK_THROWS_WITH(rt.host_view(in(cell)), contains("would never end"));
    view[0] = 1;
  }
  rt.wait();
  CHECK(values[0] == 1024);
}

TEST_CASE("a device's failure names the task and the device, and poisons like any other") {
  Faults faults;
  Runtime rt({}, with_faults(fake_machine(1, 1), faults));
  std::vector<int> values(4);
  const auto all = rt.wrap(values);
  const std::array kinds{&faults.compilation, &faults.allocation, &faults.copy, &faults.launch};
  *kinds.at(GENERATE(0, 1, 2, 3)) = 0;
  rt.parallel_for(4, count_up, inout(all), on("cuda"));
  auto reader = rt.submit("reader", nothing, in(all));
  CHECK_THROWS_AS(reader.get(), DeviceError);
  CHECK_THROWS_WITH(rt.wait(), contains("'increment'") && contains("failed on cuda:0: injected"));

  values.assign(4, 1);
  rt.parallel_for(4, count_up, inout(all), on("cuda"));
  rt.wait();
  CHECK(values == std::vector(4, 2));
}

}  // namespace
}  // namespace hetra::test
