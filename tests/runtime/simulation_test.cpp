// Virtual times follow the platform's figures exactly, and programs behave as they really would.
#include <thread>

#include "runtime/support/platforms.hpp"
#include "runtime/support/random_program.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

constexpr Index million = 1'000'000;

TEST_CASE("a simulated chunk takes its latency plus its roofline time") {
  const auto platform = plain_platform(R"("link_us": 10, "launch_us": 100, "items": 1000)");
  Runtime rt({.simulate = platform.path(), .dry_run = true});
  const auto x = rt.buffer<double>(million);
  const auto run = [&](const char* device, Index items, Cost declared) {
    return seconds_of(
        rt, [&] { rt.parallel_for(items, increment, inout(x), on(device), cost(declared)); });
  };
  CHECK(is_near(run("cpu", million, {6e9, 0}), 3));
  CHECK(is_near(run("cpu", million, {6e9, 4e12}), 4));
  CHECK(is_near(run("cuda", 1000, {6e9, 0}), 1 + 100e-6 + 10e-6 + 8000 / 1e9));
  CHECK(is_near(run("cuda", 1000, {6e9, 0}), 1 + 100e-6));  // the data has stayed
  CHECK(is_near(run("cuda", 250, {6e9, 0}), 4 + 100e-6));

  constexpr Kernel in_float{"in_float", [](auto i, auto y) { y[i] = 1; }};
  const auto y = rt.buffer<float>(million);
  CHECK(is_near(
      seconds_of(rt,
                 [&] { rt.parallel_for(million, in_float, out(y), on("cpu"), cost(Cost{6e9})); }),
      1.5));
}

TEST_CASE("a slowdown begins in the middle of a chunk, and can end") {
  const auto platform =
      plain_platform(R"("slowdowns": [{"at": 4, "speed": 1}, {"at": 0.5, "speed": 0.25}])");
  Runtime rt({.devices = "cuda", .simulate = platform.path(), .dry_run = true});
  constexpr Kernel fill{"fill", [](auto i, auto y) { y[i] = 1.0; }};
  const auto y = rt.buffer<double>(100);
  const auto run = [&] {
    return seconds_of(rt, [&] { rt.parallel_for(100, fill, out(y), cost(Cost{6e9})); });
  };
  CHECK(is_near(run(), 0.5 + 2));
  CHECK(is_near(run(), 1.5 + 0.625));
  CHECK(is_near(run(), 1));
}

TEST_CASE("plain tasks take a simulated core each, for their declared cost") {
  const auto platform = plain_platform();
  Runtime rt({.simulate = platform.path()});
  int ran = 0;
  const auto second = cost(Cost{1e9});
  CHECK(is_near(seconds_of(rt,
                           [&] {
                             for (int i = 0; i < 5; ++i) rt.submit("one", [&] { ++ran; }, second);
                           }),
                3));
  CHECK(ran == 5);

  // A parent that waits leaves its core to its children.
  const auto parent = [&] {
    for (int i = 0; i < 2; ++i) rt.submit("child", [&] { ++ran; }, second);
    rt.wait();
    return ran;
  };
  Future<int> seen;
  CHECK(is_near(seconds_of(rt, [&] { seen = rt.submit("parent", parent); }), 1));
  CHECK(seen.get() == 7);
}

TEST_CASE("futures can be waited for and polled in a simulation, inside tasks too") {
  Runtime rt({.simulate = "laptop"});
  auto slow = rt.submit("slow", [] { return 1; }, cost(Cost{3e7}));
  auto first = rt.submit("first", [&] { return slow.get() + 1; });
  auto second = rt.submit("second", [&] {
    while (!first.ready()) std::this_thread::yield();
    return first.get() + 1;
  });
  while (!second.ready()) std::this_thread::yield();
  CHECK(second.get() == 3);
  CHECK(is_near(rt.seconds(), 1e-3, 0.04));
}

TEST_CASE("several threads share a simulated runtime") {
  Runtime rt({.split = "static:1,1,1", .simulate = "workstation"});
  std::vector data(3, std::vector<double>(1000));
  {
    std::vector<std::jthread> threads;
    threads.reserve(data.size());
    for (auto& own : data) {
      threads.emplace_back([&rt, &own] {
        const auto x = rt.wrap(own);
        for (int i = 0; i < 20; ++i) {
          rt.parallel_for(1000, increment, inout(x));
          rt.submit("halve", [](auto view) { view[0] /= 2; }, inout(x)).get();
        }
        rt.wait();
      });
    }
  }
  for (const auto& own : data) CHECK((own[999] == 20 && own[0] == 1 - 0x1p-20));
}

TEST_CASE("random programs on simulated platforms, under every policy") {
  const std::array platforms{"laptop", "workstation", "node"};
  const std::array schedulers{"auto", "eager", "ws", "priority", "locality"};
  const std::array splits{"auto", "static", "dynamic", "hguided"};
  const auto run = [&](std::uint64_t number, std::uint64_t seed) {
    Runtime rt({.scheduler = schedulers[number % 5],
                .split = splits[number % 4],
                .device_memory = number % 7 == 0 ? 600U : 0U,
                .simulate = platforms[number % 3],
                .seed = seed});
    const auto program = random_program(number, 60);
    REQUIRE(run_on(rt, program) == run_sequentially(program));
    return rt.seconds();
  };
  for (std::uint64_t number = 1; number <= 20; ++number) {
    CAPTURE(number);
    const double seconds = run(number, 1);
    if (number > 3) continue;
    CHECK(run(number, 1) == seconds);
    CHECK(run(number, 2) != seconds);
  }
}

TEST_CASE("a dry run plans for more memory than the host has, and runs only plain tasks") {
  const PlatformFile platform(R"({"cpu": {"cores": 64, "gflops_per_core": 40, "gb_per_s": 400},
    "gpus": [{"count": 8, "gflops": 30000, "gb_per_s": 3000, "memory_gib": 80, "link_gb_per_s": 50}]})");
  Runtime rt({.split = "static:0,1,1,1,1,1,1,1,1", .simulate = platform.path(), .dry_run = true});
  constexpr Index n = Index{1} << 35;
  const auto x = rt.buffer<double>(n);
  const auto launch = [&] { rt.parallel_for(n, increment, inout(x)); };
  seconds_of(rt, launch);
  CHECK(is_near(seconds_of(rt, launch), 16.0 * n / 8 / 3000e9, 0.04));
  CHECK(rt.usage()[8].bytes_received == n);
  CHECK(rt.submit("plain", [] { return 7; }).get() == 7);
  bool ran = false;
  rt.submit("variants", Variants{cpu([&] { ran = true; })}).get();
  CHECK(!ran);
  CHECK_THROWS_WITH(Runtime({.dry_run = true}), contains("--simulate"));
}

TEST_CASE("a simulated GPU needs the CPU variant, and a variant cannot submit there") {
  Runtime rt({.simulate = "laptop"});
  const auto on_gpu = cuda([](CudaStream /*stream*/) {});
  rt.submit("only cuda", Variants{on_gpu});
  CHECK_THROWS_WITH(rt.wait(), contains("--dry-run"));
  rt.submit("submits", Variants{cpu([&] { rt.submit("child", [] {}); }), on_gpu}, on("cuda"));
  CHECK_THROWS_WITH(rt.wait(), contains("cannot submit"));
}

TEST_CASE("a simulated device tells policies nothing of its speed") {
  const DeviceInfo slow = Runtime({.simulate = "laptop"}).devices()[1];
  const DeviceInfo fast = Runtime({.simulate = "node"}).devices()[1];
  CHECK((slow.simulated && fast.simulated));
  CHECK(slow.nominal_gflops == fast.nominal_gflops);
  CHECK(slow.launch_seconds == fast.launch_seconds);
  CHECK(slow.items_to_fill == fast.items_to_fill);
}

TEST_CASE("a bad platform is refused with its field") {
  const auto [text, complaint] = GENERATE(table<std::string, std::string>({
      {"", "not JSON"},
      {"[]", "it must be an object"},
      {"{}", "cpu is missing"},
      {std::string("{}\0{}", 5), "it has a NUL byte"},
      {std::string(32, '[') + std::string(32, ']'), "it must be an object"},
      {std::string(33, '['), "nested more than 32 deep"},
      {R"({"version": 2})", "version is newer"},
      {R"({"cpus": {}})", "cpus is not a field; there are"},
      {R"({"cpu": {"cores": 1.5}})", "cpu.cores must be a whole number"},
      {R"({"cpu": {"cores": 1, "gflops_per_core": "30", "gb_per_s": 1}})",
       "cpu.gflops_per_core must"},
      {R"({"cpu": {"cores": 1, "cores": 2}})", "\"cores\" is given twice"},
      {R"({"noise": 3})", "noise must be a number from 0 to 0.9"},
  }));
  CHECK_THROWS_WITH(Runtime({.simulate = PlatformFile(text).path()}), contains(complaint));
}

TEST_CASE("a bad GPU is refused with its field") {
  const auto [fields, complaint] = GENERATE(table<std::string, std::string>({
      {R"("link_us": -1)", "gpus[0].link_us must"},
      {R"("count": 64)", "gpus[0].count must"},
      {R"("kind": "hip")", "gpus[0].kind must be cuda or opencl"},
      {R"("slowdowns": [{"at": 1}])", "gpus[0].slowdowns[0].speed is missing"},
  }));
  CHECK_THROWS_WITH(Runtime({.simulate = plain_platform(fields).path()}), contains(complaint));
}

TEST_CASE("a platform that does not exist, and devices that it lacks") {
  CHECK_THROWS_WITH(Runtime({.simulate = "lapto"}), contains("laptop, workstation, node"));
  CHECK_THROWS_AS(Runtime({.simulate = TemporaryDirectory().path()}), FileError);
  CHECK_THROWS_WITH(Runtime({.devices = "cuda:1", .simulate = "laptop"}),
                    contains("there is cuda:0"));
  CHECK_THROWS_WITH(Runtime({.split = "hguided:1,1", .simulate = "node"}), contains("cuda:3"));
}

}  // namespace
}  // namespace hetra::test
