// Tasks that wait for their children's futures.
#include <mutex>
#include <set>
#include <thread>

#include "runtime/support/machines.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

class ThreadCount {
 public:
  void note() {
    const std::scoped_lock lock(mutex_);
    seen_.insert(std::this_thread::get_id());
  }
  std::size_t size() const { return seen_.size(); }

 private:
  std::mutex mutex_;
  std::set<std::thread::id> seen_;
};

Index leaves_by_get(Runtime& rt, int depth, ThreadCount& threads) {
  threads.note();
  if (depth == 0) return 1;
  const auto half = [&, depth] { return leaves_by_get(rt, depth - 1, threads); };
  auto left = rt.submit("node", half);
  auto right = rt.submit("node", half);
  const Index first = left.get();
  return first + right.get();
}

void fail_at_depth(Runtime& rt, int depth) {
  if (depth == 0) throw std::runtime_error("bottom");
  rt.submit("level", [&rt, depth] { fail_at_depth(rt, depth - 1); }).get();
}

TEST_CASE("a failure that a parent catches from get() ends there") {
  int unobserved = 0;
  {
    Runtime rt = runtime_with(2, 0, {.on_unobserved_failure = [&](auto) { ++unobserved; }});
    const auto survives = [&] {
      try {
        fail_at_depth(rt, 50);
      } catch (const std::runtime_error&) {
        return true;
      }
      return false;
    };
    CHECK(rt.submit("parent", survives).get());
    CHECK_NOTHROW(rt.wait());
    CHECK_THROWS_WITH(fail_at_depth(rt, 50), "bottom");
  }
  CHECK(unobserved == 0);
}

TEST_CASE("a tree of get() needs threads by its depth and not by its size") {
  constexpr int depth = 11;
  ThreadCount threads;
  SECTION("on workers") {
    Runtime rt = runtime_with(2);
    CHECK(rt.submit("root", [&] { return leaves_by_get(rt, depth, threads); }).get() == 1 << depth);
  }
  SECTION("in a simulation") {
    Runtime rt({.cpus = 2, .simulate = "workstation"});
    CHECK(rt.submit("root", [&] { return leaves_by_get(rt, depth, threads); }).get() == 1 << depth);
  }
  CHECK(threads.size() <= std::size_t{2} * depth);
}

TEST_CASE("get() runs the earlier siblings that its task needs") {
  Runtime rt = runtime_with(1);
  ThreadCount threads;
  rt.submit("parent", [&] {
      int count = 0;
      Future<> last;
      for (int i = 0; i < 100; ++i)
        last = rt.submit(
            "step",
            [&](auto v) {
              threads.note();
              ++v[0];
            },
            inout(rt.wrap(&count, 1)));
      last.get();
      return count;
    }).get();
  CHECK(threads.size() == 1);
}

int depth_reached(Runtime& rt, int left) {
  return left == 0
             ? 0
             : 1 + rt.submit("level", [&rt, left] { return depth_reached(rt, left - 1); }).get();
}

// ThreadSanitizer keeps a shadow stack of limited depth.
TEST_CASE("nesting deeper than a stack holds works", "[.][endings]") {
  Runtime real = runtime_with(2);
  CHECK(depth_reached(real, 100'000) == 100'000);
  Runtime simulated({.simulate = "workstation"});
  CHECK(depth_reached(simulated, 20'000) == 20'000);
}

TEST_CASE("nesting past the limit throws", "[.][endings]") {
  Runtime rt = runtime_with(1);
  std::function<void()> descend = [&] { rt.submit("level", std::ref(descend)); };
  descend();
  CHECK_THROWS_WITH(rt.wait(), contains("more than 1000000 deep"));
}

}  // namespace
}  // namespace hetra::test
