// Hand-written OpenCL variants, through the public API: when they are split, and what they may do.
#include <hetra/hetra.hpp>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace hetra::test {
namespace {

constexpr int count = 7 * 512;

Config halves() { return {.devices = "cpu,opencl:0", .split = "static:0.5,0.5"}; }

void number_on_cpu(Box<1> chunk, View<int> y) {
  std::iota(y.begin() + chunk.lo[0], y.begin() + chunk.hi[0], static_cast<int>(chunk.lo[0]));
}

// Checks that y[i] becomes i, and returns how many devices took part.
template <class... Footprint>
std::ptrdiff_t devices_that_ran(detail::OpenClSourcePart variant, Footprint... footprint) {
  std::vector<int> y(count, -1);
  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  Runtime runtime(halves());
  runtime.parallel_for(count, Kernel{"number", variant, cpu(number_on_cpu)},
                       out(runtime.wrap(y), footprint...));
  runtime.wait();
  CHECK(std::ranges::equal(y, expected));
  return std::ranges::count_if(runtime.usage(), [](const auto& usage) { return usage.chunks > 0; });
}

std::string source_of(const std::string& attribute, const std::string& index) {
  return "kernel " + attribute + " void f(global int* y) { int i = " + index + "; y[i] = i; }";
}

TEST_CASE("OpenCL C is split only where that cannot change its result") {
  const std::string plain = source_of("", "get_global_id(0)");
  CHECK(devices_that_ran(opencl(plain, "f"), halo(0)) == 2);
  CHECK(devices_that_ran(opencl(plain, "f")) == 1);

  const std::string by_group =
      source_of("", "get_group_id(0) * get_local_size(0) + get_local_id(0)");
  CHECK(devices_that_ran(opencl(by_group, "f"), halo(0)) == 1);
  CHECK(devices_that_ran(opencl(by_group, "f", Extent{64}), halo(0)) == 2);

  const std::string by_option = source_of("", "INDEX(0)");
  CHECK(devices_that_ran(opencl(by_option, "f", "-DINDEX=get_global_id"), halo(0)) == 2);

  // Half of the range is no multiple of this size.
  const std::string fixed_group =
      source_of("__attribute__((reqd_work_group_size(512, 1, 1)))", "get_global_id(0)");
  CHECK(devices_that_ran(opencl(fixed_group, "f"), halo(0)) == 1);
  CHECK(devices_that_ran(opencl(fixed_group, "f", Extent{512}), halo(0)) == 2);
}

TEST_CASE("OpenCL C is not given numbers of another type, or its group the wrong way round") {
  Runtime runtime({.devices = "opencl:0"});
  static constexpr const char* source =
      "kernel __attribute__((reqd_work_group_size(4, 2, 1)))"
      "void f(global float4* y, int n) { if (get_global_id(0) + get_global_id(1) == 0) y[0] = n; }";
  const auto run = [&](Extent<2> group, const auto& buffer, auto n) {
    runtime.parallel_for(Extent{4, 4}, Kernel{"f", opencl(source, "f", group)}, out(buffer), n);
    runtime.wait();
  };
  const auto floats = runtime.buffer<float>(4);
  CHECK_NOTHROW(run({2, 4}, floats, 1));
  CHECK_THROWS_WITH(run({2, 4}, runtime.buffer<double>(4), 1),
                    contains("takes floats as argument 1"));
  CHECK_THROWS_WITH(run({2, 4}, floats, 1.0F), contains("takes an integer as argument 2"));
  CHECK_THROWS_WITH(run({4, 2}, floats, 1), contains("the reverse of OpenCL's order"));
}

TEST_CASE("a queue function can neither submit nor wait") {
  Runtime runtime(halves());
  runtime.submit("waits", Variants{opencl([&](OpenClQueue) { runtime.wait(); })});
  CHECK_THROWS_WITH(runtime.wait(), contains("a variant cannot wait"));
  runtime.submit("submits", Variants{opencl([&](OpenClQueue) { runtime.submit("child", [] {}); })});
  CHECK_THROWS_WITH(runtime.wait(), contains("a variant cannot submit"));
}

}  // namespace
}  // namespace hetra::test
