// Launches on stand-in GPUs, on two OpenCL devices, and on the CUDA back end over its double.
#include <numeric>

#include "devices/cuda_double/control.hpp"
#include "runtime/support/machines.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

void check_every_rank(Runtime& rt) {
  std::vector<long> line(200);
  std::vector<long> plane(210);
  std::vector<long> block(600);
  const auto number = [](auto... all) { return [](auto i, auto to) { to[i] += i + 1; }(all...); };
  rt.parallel_for(Box<1>{10, 200}, Kernel{"line", number}, inout(rt.wrap(line)));
  rt.parallel_for(Extent{70, 3},
                  Kernel{"plane", [](auto i, auto j, auto to) { to(i, j) += i * 3 + j + 1; }},
                  inout(rt.wrap(plane, Extent{70, 3})));
  rt.parallel_for(Extent{2, 60, 5},
                  Kernel{"block", [](auto i, auto j, auto l,
                                     auto to) { to(i, j, l) += i * 300 + j * 5 + l + 1; }},
                  inout(rt.wrap(block, Extent{2, 60, 5})));
  rt.wait();
  std::vector<long> expected(600);
  std::iota(expected.begin(), expected.end(), 1);
  CHECK(block == expected);
  expected.resize(210);
  CHECK(plane == expected);
  expected.resize(200);
  std::fill_n(expected.begin(), 10, 0);
  CHECK(line == expected);
  for (const DeviceUsage& usage : rt.usage()) CHECK(usage.chunks == 3);
}

void check_reductions(Runtime& rt) {
  std::vector<double> values(1000);
  std::iota(values.begin(), values.end(), -300);
  std::vector<double> scalars{0.5, 2, 0, 0};
  std::vector<int> bins(7, 1);
  std::vector<unsigned> bits(1);
  const auto each = rt.wrap(scalars);
  constexpr Kernel summarise{"summarise",
                             [](auto i, auto x, auto sum, auto product, auto least, auto most) {
                               sum[0] += x[i];
                               product[0] *= k::select(i % 100 == 0, 2.0, 1.0);
                               least[0] = k::min(least[0], x[i]);
                               most[0] = k::max(most[0], x[i]);
                             }};
  rt.parallel_for(1000, summarise, in(rt.wrap(values)), reduce(each.slice(0, 1), plus),
                  reduce(each.slice(1, 2), multiplies), reduce(each.slice(2, 3), minimum),
                  reduce(each.slice(3, 4), maximum));
  constexpr Kernel tally{"tally", [](auto i, auto counts, auto seen) {
                           counts[i % 7] += 1;
                           seen[0] |= 1U << (i / 100);
                         }};
  rt.parallel_for(700, tally, reduce(rt.wrap(bins), plus),
                  reduce(rt.wrap(bits), std::bit_or<unsigned>{}, 0));
  rt.wait();
  CHECK(scalars == std::vector<double>{199500.5, 2048, -300, 699});
  CHECK(bins == std::vector(7, 101));
  CHECK(bits[0] == 127);
  for (const DeviceUsage& usage : rt.usage()) CHECK(usage.chunks == 2);
}

Runtime on_opencl() { return Runtime({.devices = "cpu,opencl", .split = "static:1,1,1"}); }

TEST_CASE("every index of every rank runs once, on every device") {
  Runtime rt = runtime_with(3, 2, {.split = "static:1,1,1"});
  check_every_rank(rt);
}

TEST_CASE("reductions in split kernels") {
  Runtime rt = runtime_with(3, 2, {.split = "static:1,1,1"});
  check_reductions(rt);
}

TEST_CASE("every rank on OpenCL", "[.opencl]") {
  Runtime rt = on_opencl();
  check_every_rank(rt);
}

TEST_CASE("reductions on OpenCL", "[.opencl]") {
  Runtime rt = on_opencl();
  check_reductions(rt);
}

TEST_CASE("a kernel that does not compile reports the log", "[.opencl]") {
  Runtime rt = on_opencl();
  const Kernel broken{"broken", opencl("kernel void f(global int* x) { x[0] = nonsense; }", "f")};
  rt.parallel_for(1, broken, out(rt.buffer<int>(1)));
  CHECK_THROWS_WITH(rt.wait(), contains("'broken'") && contains("nonsense"));
}

TEST_CASE("a split follows the declared cost") {
  Runtime rt = runtime_with(1, 1, {.split = "static:1,1"});
  std::vector<char> where(1000);
  const auto mark = [](char letter) {
    return [letter](Box<1> chunk, auto to) {
      std::fill(&to[chunk.lo[0]], &to[chunk.hi[0] - 1] + 1, letter);
    };
  };
  const Kernel marks{"marks", cpu(mark('c')),
                     cuda([mark](CudaStream, Box<1> chunk, auto to) { mark('g')(chunk, to); })};
  const auto squares = [](Box<1> chunk) {
    return Cost{static_cast<double>(chunk.hi[0] * chunk.hi[0] - chunk.lo[0] * chunk.lo[0])};
  };
  rt.parallel_for(1000, marks, out(rt.wrap(where), halo(0)), cost(squares));
  rt.wait();
  CHECK(std::ranges::count(where, 'c') == 707);
  CHECK(std::ranges::count(where, 'g') == 293);
}

TEST_CASE("writes that cannot be proved disjoint stay on one device") {
  Runtime rt = runtime_with(1, 2, {.split = "static:1,1,1"});
  std::vector<int> places(300);
  std::iota(places.rbegin(), places.rend(), 0);
  std::vector<int> result(300);
  rt.parallel_for(300, Kernel{"scatter", [](auto i, auto at, auto to) { to[at[i]] = i; }},
                  in(rt.wrap(places)), out(rt.wrap(result)));
  rt.wait();
  CHECK(result == places);
  CHECK(std::ranges::count(rt.usage(), 0U, &DeviceUsage::chunks) == 2);
}

TEST_CASE("a constraint picks the device") {
  Runtime rt = runtime_with(1, 2);
  const auto buffer = rt.buffer<int>(100);
  rt.parallel_for(100, Kernel{"fill", [](auto i, auto to) { to[i] = 1; }}, out(buffer),
                  on("cuda:1"));
  rt.wait();
  CHECK(std::ranges::count(rt.usage(), 0U, &DeviceUsage::chunks) == 2);
  CHECK(rt.usage()[2].work == 100);
}

TEST_CASE("the runtime drives the CUDA back end", "[.cuda_double]") {
  CudaDouble& driver = *CudaDouble::find();
  driver.reset({.peer_access = GENERATE(true, false)});
  Runtime rt({.devices = "cpu,cuda", .split = "static:1,1,1", .device_memory = 20'000});
  const auto shift = [](Box<1> chunk, View<const int> from, View<int> to) {
    for (Index i = chunk.lo[0]; i < chunk.hi[0]; ++i) to[i] = from[i - 1] + 1;
  };
  const Kernel kernel{"shift", cpu(shift),
                      cuda([&](CudaStream stream, Box<1> chunk, auto from, auto to) {
                        driver.enqueue(stream, [=] { shift(chunk, from, to); });
                      })};
  std::vector<int> first(9000);
  std::vector<int> second(9000);
  const auto sweep = [&] {
    auto a = rt.wrap(first);
    auto b = rt.wrap(second);
    for (int i = 0; i < 6; ++i, std::swap(a, b)) {
      rt.parallel_for(Box<1>{1, 9000}, kernel, in(a, halo(1)), out(b, halo(0)));
    }
    rt.wait();
  };
  sweep();
  std::vector<int> expected(9000, 6);
  std::iota(expected.begin(), expected.begin() + 6, 0);
  CHECK(first == expected);
  for (const DeviceUsage& usage : rt.usage()) CHECK(usage.chunks >= 6);

  driver.fail_work(1, 2);
  CHECK_THROWS_WITH(sweep(), contains("cuda:1"));
  CHECK(rt.submit("still works", [] { return 1; }).get() == 1);
}

TEST_CASE("a sum on the CPU takes each term once, at every length that changes its method") {
  Runtime rt{{.devices = "cpu"}};
  std::vector<int> lengths{-40, 0, 1, 15, 16, 17, 31, 32, 32'767, 32'768, 32'769, 600'001};
  std::vector<long> sums(lengths.size());
  const Kernel squares{"squares", [](auto i, auto length, auto to) {
                         to[i] = k::sum(-7, length[i] - 7,
                                        [](auto j) { return k::cast<long>(j) * j + 1; });
                       }};
  rt.parallel_for(lengths.size(), squares, in(rt.wrap(lengths)), out(rt.wrap(sums)));
  rt.wait();
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    long expected = 0;
    for (long j = -7; j < lengths[i] - 7; ++j) expected += j * j + 1;
    CHECK(sums[i] == expected);
  }
}

}  // namespace
}  // namespace hetra::test
