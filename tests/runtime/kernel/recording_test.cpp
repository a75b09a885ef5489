#include <hetra/error.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/kernel/launch.hpp"
#include "support/catch.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {
namespace {

using ir::Op;

const auto doubles = out('y', Extent{1});
const auto ints = in<int>('c', Extent{1});

std::vector<Op> ops_of(const ir::Kernel& kernel) {
  std::vector<Op> ops;
  walk(kernel, kernel.body, [&](ir::Id id) { ops.push_back(kernel[id].op); });
  return ops;
}

auto count(const ir::Kernel& kernel, Op op) { return std::ranges::count(ops_of(kernel), op); }

template <class Body>
const ir::Kernel& record_on_doubles(Body body) {
  return record("sample", body, doubles);
}

TEST_CASE("straight-line code is recorded without variables or dead nodes") {
  const ir::Kernel& kernel =
      record("saxpy", samples::saxpy, 1.0F, in<float>('x', Extent{1}), out<float>('y', Extent{1}));
  CHECK(kernel.name == "saxpy");
  CHECK(kernel.nodes.size() == 7);
  CHECK(count(kernel, Op::load) == 2);
  CHECK(count(kernel, Op::scalar) == 1);
  CHECK(ops_of(kernel).back() == Op::store);

  const ir::Kernel& idle = record_on_doubles([](auto i, auto y) {
    auto unused = y[i];
    k::loop(0, i, [&](auto j) { unused += y[j]; });
  });
  CHECK(idle.nodes.empty());
}

TEST_CASE("double precision is needed only where C++ would use it") {
  const auto uses = [](auto body) {
    return uses_double(record("sample", body, out<float>('y', Extent{1})));
  };
  CHECK_FALSE(uses([](auto i, auto y) { y[i] = 0.1; }));
  CHECK_FALSE(uses([](auto i, auto y) { y[i] = k::sqrt(y[i]) * 2 + i; }));
  CHECK(uses([](auto i, auto y) { y[i] *= 0.1; }));
  CHECK(uses([](auto i, auto y) { y[i] = k::sqrt(i); }));
}

TEST_CASE("each kind of loop keeps its identity, and constant bounds unroll") {
  const ir::Kernel& kernel = record_on_doubles([](auto i, auto y) {
    k::for_each(0, i, [&](auto j) { y[j] = k::sum(0, j, [&](auto l) { return y[l]; }); });
    k::loop(0, k::var(i, 1000), [&](auto) { y[i] += 1; });
    k::loop(0, 3, [&](int j) { y[j] = 0; });
  });
  CHECK(count(kernel, Op::for_each) == 1);
  CHECK(count(kernel, Op::sum) == 1);
  CHECK(count(kernel, Op::loop) == 1);
  CHECK(count(kernel, Op::store) == 5);
}

TEST_CASE("a complex sum is one loop that ends in two accumulations") {
  using Z = std::complex<float>;
  const auto values = in<Z>('v', Extent{1});
  const ir::Kernel& kernel =
      record("spmv", samples::spmv, ints, ints, values, values, out<Z>('y', Extent{1}));
  REQUIRE(count(kernel, Op::sum) == 1);
  const ir::Block& block = std::ranges::find(kernel.nodes, Op::sum, &ir::Node::op)->blocks[0];
  CHECK(kernel[block.end()[-1]].op == Op::accumulate);
  CHECK(kernel[block.end()[-2]].op == Op::accumulate);
  CHECK(kernel.parameters[2].components == 2);
  CHECK_FALSE(uses_double(kernel));
}

TEST_CASE("a body is recorded once for each name, from any thread") {
  const auto body = [](auto i, auto y) { y[i] = 1; };
  std::array<const ir::Kernel*, 4> seen{};
  std::vector<std::jthread> threads;
  threads.reserve(seen.size());
  for (auto& kernel : seen) threads.emplace_back([&] { kernel = &record("one", body, doubles); });
  threads.clear();
  CHECK(std::ranges::count(seen, &record("one", body, doubles)) == 4);
  CHECK(record("two", body, doubles).name == "two");
  CHECK(seen[0]->name == "one");
}

TEST_CASE("a plain variable that a recorded block changes is refused") {
  const auto refused = contains("changes a plain C++ variable");
  CHECK_THROWS_WITH(record_on_doubles([](auto i, auto y) {
                      int trips = 0;
                      k::loop(0, i, [&](auto) { ++trips; });
                      y[i] = trips;
                    }),
                    refused);
  // Only the block itself sees it.
  CHECK_THROWS_WITH(record_on_doubles([](auto i, auto y) {
                      int next = 0;
                      k::loop(0, i, [&](auto) { y[i] += next++; });
                    }),
                    refused);
  // Running the block again changes nothing more, and only another block sees it.
  CHECK_THROWS_WITH(record_on_doubles([](auto i, auto y) {
                      k::loop(0, i, [&](auto j) {
                        bool found = false;
                        k::when(y[j] > 0, [&] { found = true; });
                        k::when(j > 2, [&] { y[i] = found; });
                      });
                    }),
                    refused);
}

TEST_CASE("other misuse throws while recording, and leaves the recorder usable") {
  CHECK_THROWS_WITH(record_on_doubles([](auto i, auto y) {
                      std::optional<decltype(i)> leaked;
                      k::when(i > 0, [&] { leaked.emplace(i); });
                      y[i] = *leaked;
                    }),
                    contains("used outside the body"));
  CHECK_THROWS_WITH(record_on_doubles([](auto i, auto y) {
                      auto last = y[i];
                      k::for_each(0, i, [&](auto j) { last = y[j]; });
                    }),
                    contains("use k::loop"));
  CHECK_THROWS_WITH(
      record_on_doubles([](auto i, auto y) { k::loop(0, 1 << 30, [&](auto) { y[i] += 1; }); }),
      contains("unrolled"));
  CHECK_THROWS_AS(record_on_doubles([](auto i, auto y) { y[i] = y.extent(1); }), UsageError);
  CHECK(count(record_on_doubles([](auto i, auto y) { y[i] = y.extent(0); }), Op::extent) == 1);
}

}  // namespace
}  // namespace hetra::test
