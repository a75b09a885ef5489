// Launches that are queued on their device before the ones that they depend on have ended.
#include <random>
#include <set>

#include "devices/cuda_double/fresh_machine.hpp"
#include "runtime/support/everywhere.hpp"
#include "runtime/support/machines.hpp"
#include "runtime/support/platforms.hpp"
#include "runtime/support/random_program.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using Wide = std::int64_t;

constexpr Index ring = 96;
constexpr Wide modulus = 1'000'003;

constexpr Kernel smear{"smear", [](auto i, auto by, auto from, auto to) {
                         to[i] = (from[i - 1] + 2 * from[i] + 3 * from[i + 1] + by[0]) % modulus;
                       }};
constexpr Kernel sum_ring{"add up", [](auto i, auto x, auto total) { total[0] += x[i]; }};

// Stencils on random stretches, whose sums feed later ones. Returns whether it gave the serial
// result.
bool chain_is_right(Runtime& rt, std::uint64_t seed, int steps) {
  std::mt19937_64 random(seed);
  std::array<std::vector<Wide>, 3> serial;
  std::array<Buffer<Wide>, 3> rings;
  for (Wide first = 0; first < 3; ++first) {
    serial[first].assign(ring, first);
    rt.fill(rings[first] = rt.buffer<Wide>(ring), first);
  }
  Wide sum = 1;
  const auto total = rt.buffer<Wide>(1);
  rt.fill(total, sum);
  bool is_right = true;
  for (int step = 0; step < steps; ++step) {
    const std::size_t from = random() % 3;
    const std::size_t to = (from + 1 + random() % 2) % 3;
    const auto begin = static_cast<Index>(1 + random() % 3 * 16);
    const std::vector<Wide>& x = serial[from];
    if (random() % 4 == 0) {
      if (random() % 3 > 0) rt.fill(total, sum = 0);
      rt.parallel_for(ring, sum_ring, in(rings[from]), reduce(total, plus));
      for (const Wide term : x) sum += term;
    } else {
      rt.parallel_for(Box<1>{begin, ring - 1}, smear, in(total), in(rings[from]), out(rings[to]));
      for (Index i = begin; i < ring - 1; ++i)
        serial[to][i] = (x[i - 1] + 2 * x[i] + 3 * x[i + 1] + sum) % modulus;
    }
    if (random() % 24 == 0) is_right = rt.host_view(in(total))[0] == sum && is_right;
  }
  rt.wait();
  for (std::size_t at = 0; at < 3; ++at)
    is_right = std::ranges::equal(rt.host_view(in(rings[at])), serial[at]) && is_right;
  return is_right;
}

// Returns whether the fault was reported. A value that is read without an exception has to be
// right.
bool chain_survives_a_fault(Runtime& rt, Faults& faults, std::uint64_t seed) {
  (seed % 2 == 0 ? faults.launch : faults.copy) = static_cast<int>(seed * 7 % 31);
  bool is_reported = false;
  try {
    const bool is_right = chain_is_right(rt, seed, 60);
    REQUIRE(is_right);
  } catch (const DeviceError& error) {
    CHECK_THAT(error.what(), contains("injected"));
    is_reported = true;
  }
  faults.clear();
  try {
    rt.wait();
  } catch (const DeviceError& error) {
    CHECK_THAT(error.what(), contains("injected"));
  }
  REQUIRE(chain_is_right(rt, seed + 1, 20));
  return is_reported;
}

TEST_CASE("random chains of launches give the serial result", "[everywhere]") {
  for (const Config& config : configs_under_test()) {
    Runtime rt(config);
    for (std::uint64_t seed = 1; seed <= seeds(3); ++seed) REQUIRE(chain_is_right(rt, seed, 80));
  }
}

TEST_CASE("random chains of launches with faults") {
  int reported = 0;
  for (std::uint64_t seed = 1; seed <= seeds(90); ++seed) {
    CAPTURE(seed);
    Config config{.split = seed % 3 == 0 ? "static:0,1,1" : "auto"};
    config.device_memory = seed % 5 == 0 ? 2000 : 0;
    detail::Machine machine = fake_machine(2, seed % 3 == 1 ? 1 : 2, seed);
    if (seed % 3 == 1) machine.selected.erase(machine.selected.begin());  // the GPU alone
    Faults faults;
    Runtime rt(config, with_faults(std::move(machine), faults));
    reported += chain_survives_a_fault(rt, faults, seed) ? 1 : 0;
  }
  CHECK(std::cmp_greater(reported, seeds(30)));
}

TEST_CASE("random chains of launches with faults on the CUDA double", "[.cuda_double]") {
  const FreshMachine machine;
  const Config config{.devices = GENERATE("cuda:0", "cuda"), .split = "static", .cold = true};
  Faults faults;
  Runtime rt(config, with_faults(detail::discover_machine(config), faults));
  for (std::uint64_t seed = 1; seed <= seeds(6); ++seed) chain_survives_a_fault(rt, faults, seed);
}

TEST_CASE(
    "a variant's failure skips what was queued behind it and reads its output, and nothing else") {
  Runtime rt = runtime_with(1, 1);
  const auto x = rt.buffer<double>(8);
  const auto y = rt.buffer<double>(8);
  std::atomic<bool> is_all_submitted{false};
  const auto fail = [&](CudaStream, View<double>) {
    is_all_submitted.wait(false);
    throw std::runtime_error("first");
  };
  rt.fill(y, 1);
  rt.submit("fail", Variants{cuda(fail)}, out(x));
  auto reader = rt.parallel_for(8, increment, inout(x), on("cuda"));
  auto other = rt.parallel_for(8, increment, inout(y), on("cuda"));
  is_all_submitted = true;
  is_all_submitted.notify_all();
  CHECK_THROWS_WITH(reader.get(), "first");
  CHECK_NOTHROW(other.get());
  CHECK_THROWS_WITH(rt.wait(), "first");
  CHECK(rt.host_view(in(y))[7] == 2);
}

TEST_CASE(
    "a simulated chain pays for one round trip through the host, and not for one at each launch") {
  const PlatformFile platform(R"({"noise": 0, "submit_us": 0, "plan_us": 1, "round_trip_us": 100,
    "cpu": {"cores": 1, "gflops_per_core": 1, "gb_per_s": 1},
    "gpus": [{"gflops": 1, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 1}]})");
  Runtime rt({.devices = "cuda", .simulate = platform.path()});
  const auto x = rt.buffer<double>(8);
  rt.fill(x, 0);
  rt.wait();
  const auto chain = [&](int launches) {
    return seconds_of(rt, [&] {
      for (int i = 0; i < launches; ++i)
        rt.parallel_for(8, increment, inout(x), cost(Cost{20e3, 0}));
    });
  };
  CHECK(is_near(chain(1), 121e-6));
  CHECK(is_near(chain(100), 2101e-6));
}

int driver_calls(const FreshMachine& machine) {
  int calls = 0;
  for (const std::string& name : machine->names_called()) calls += machine->calls(name);
  return calls;
}

// Holds the GPU's stream, as a long kernel would, until `submit` has returned and the runtime has
// queued all that it will.
void behind_long_work(Runtime& rt, const FreshMachine& machine, const Buffer<double>& x,
                      int kernels, const std::function<void()>& submit) {
  const int wanted = machine->calls("cuLaunchKernel") + kernels;
  std::atomic<bool> is_released{false};
  const auto hold = [&](CudaStream stream, View<double>) {
    machine->enqueue(stream, [&] { is_released.wait(false); });
  };
  rt.submit("hold", Variants{cuda(hold)}, inout(x));
  submit();
  for (int looks = 0; looks < 10'000 && machine->calls("cuLaunchKernel") < wanted; ++looks)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  CHECK(machine->calls("cuLaunchKernel") >= wanted);
  is_released = true;
  is_released.notify_all();
  rt.wait();
}

TEST_CASE("a dependent CUDA launch is queued before its predecessor ends, with four calls",
          "[.cuda_double]") {
  const FreshMachine machine;
  Runtime rt({.devices = "cuda:0", .cold = true});
  const auto x = rt.buffer<double>(8);
  rt.fill(x, 0);
  const auto calls_for = [&](int launches) {
    const int before = driver_calls(machine) - machine->calls("cuEventQuery");
    behind_long_work(rt, machine, x, launches, [&] {
      for (int i = 0; i < launches; ++i) rt.parallel_for(8, increment, inout(x));
    });
    return driver_calls(machine) - machine->calls("cuEventQuery") - before;
  };
  calls_for(2);  // compiles, and makes the events
  calls_for(2);
  const int for_one = calls_for(1);
  CHECK(calls_for(2) - for_one == 4);
  CHECK(machine->launches().back().is_behind_work);
  CHECK(rt.host_view(in(x))[0] == 7);
}

TEST_CASE("a small independent CUDA launch overtakes a long one on another stream",
          "[.cuda_double]") {
  const FreshMachine machine;
  Runtime rt({.devices = "cuda:0", .cold = true});
  const auto x = rt.buffer<double>(8);
  const auto y = rt.buffer<double>(8);
  rt.fill(x, 0);
  rt.fill(y, 0);
  rt.wait();
  behind_long_work(rt, machine, x, 1, [&] {
    rt.parallel_for(8, increment, inout(y));
    CHECK(rt.host_view(in(y))[0] == 1);
  });
}

TEST_CASE("a reduction is combined on its device, and stays there", "[everywhere]") {
  if (configs_under_test().back().devices == "cpu") return;
  Runtime rt({.devices = is_on_cuda_double() ? "cuda:0" : "opencl:0", .cold = true});
  const auto check = [&]<class T>(T start, auto operation, auto body, T expected) {
    constexpr Index count = 5000;
    const auto total = rt.buffer<T>(3);
    const auto part = total.slice(1, 2);
    // The host combines until the kernel that does it on the device has been compiled.
    bool has_stayed = false;
    for (int round = 0; round < 3000 && !has_stayed; ++round) {
      rt.fill(total, start);
      const std::uint64_t sent = rt.usage()[0].bytes_sent;
      rt.parallel_for(count, Kernel{"reduce", body}, reduce(part, operation)).get();
      has_stayed = rt.usage()[0].bytes_sent == sent;
      const auto found = rt.host_view(in(total));
      REQUIRE(std::vector(found.data(), found.data() + 3) == std::vector{start, expected, start});
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    CHECK(has_stayed);
  };
  check(0.5F, plus, [](auto i, auto t) { t[0] += k::cast<float>(i % 4); }, 7500.5F);
  check(1e9, minimum, [](auto i, auto t) { t[0] = k::min(t[0], k::abs(i - 4321.25)); }, 0.25);
  check(3, maximum, [](auto i, auto t) { t[0] = k::max(t[0], k::cast<int>(i % 777)); }, 776);
  check(
      Wide{3}, multiplies, [](auto i, auto t) { t[0] *= k::select(i % 1000 == 0, 2, 1); },
      Wide{96});
}

TEST_CASE("reductions with different operations keep their order", "[everywhere]") {
  if (configs_under_test().back().devices == "cpu") return;
  // With two accelerators, the later and shorter launch ends first.
  Runtime rt({.devices = is_on_cuda_double() ? "cuda" : "opencl:0", .cold = true});
  const std::string first = is_on_cuda_double() ? "cuda:0" : "opencl:0";
  const std::string second = is_on_cuda_double() ? "cuda:1" : "opencl:0";
  constexpr Index count = 100'000;
  const auto total = rt.buffer<Wide>(1);
  const Kernel add{"add", [](auto /*i*/, auto t) { t[0] += 1; }};
  const Kernel triple{"triple", [](auto /*i*/, auto t) { t[0] *= 3; }};
  for (int round = 0; round < 5; ++round) {
    rt.host_view(overwrite(total))[0] = 1;
    Wide expected = 1;
    for (int step = 0; step < 4; ++step) {
      rt.parallel_for(count, add, reduce(total, plus), on(first));
      rt.parallel_for(1, triple, reduce(total, multiplies), on(second));
      expected = (expected + count) * 3;
    }
    REQUIRE(rt.host_view(in(total))[0] == expected);
  }
}

TEST_CASE("memory that keeps travelling is pinned, and the program's only until it waits",
          "[.cuda_double]") {
  const FreshMachine machine;
  constexpr Index side = 256;
  constexpr std::size_t bytes = side * side * sizeof(double);
  std::vector<double> own(side * side, 0.0);
  Runtime rt({.devices = "cuda:0", .cold = true});
  const bool is_wrapped = GENERATE(false, true);
  const auto grid =
      is_wrapped ? rt.wrap(own, Extent{side, side}) : rt.buffer<double>(Extent{side, side});
  std::ranges::fill(rt.host_view(out(grid)), 0.0);
  const auto there_and_back = [&](const Box<2>& box) {
    const auto part = grid.slice(box);
    rt.parallel_for(part.extent(), Kernel{"add", [](auto i, auto j, auto a) { a(i, j) += 1; }},
                    inout(part));
    return rt.host_view(inout(part))(1, 1);
  };
  there_and_back({{0, 0}, {2, 2}});
  const std::size_t for_staging = machine->pinned_bytes();
  there_and_back({{0, 0}, {side, side}});
  there_and_back({{0, 0}, {side, side}});
  CHECK(machine->pinned_bytes() == for_staging + bytes);
  const int copies = machine->calls("cuMemcpy3DAsync");
  const int launches = machine->calls("cuLaunchKernel");
  CHECK(there_and_back({{8, 8}, {200, 200}}) == 3);
  // The launch may be cut into chunks, so that its copies overlap its kernels. Those of
  // neighbouring chunks may go as one.
  const int chunks = machine->calls("cuLaunchKernel") - launches;
  CHECK(machine->calls("cuMemcpy3DAsync") >= copies + 2);
  CHECK(machine->calls("cuMemcpy3DAsync") <= copies + 2 * chunks);
  rt.wait();
  CHECK(machine->pinned_bytes() == for_staging + (is_wrapped ? 0 : bytes));
}

}  // namespace
}  // namespace hetra::test
