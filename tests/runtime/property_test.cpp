// Random programs give the sequential result on any machine, or fail cleanly.
#include "devices/cuda_double/fresh_machine.hpp"
#include "runtime/support/machines.hpp"
#include "runtime/support/random_program.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

bool matches(Runtime& runtime, std::uint64_t seed) {
  const auto program = random_program(seed, 60);
  return run_on(runtime, program) == run_sequentially(program);
}

// Buffer 2 alone has 840 bytes, so 600 forces evictions, smaller chunks and fallbacks.
Config varied_config(std::uint64_t seed, const std::string& static_split) {
  Config config;
  config.device_memory = std::array<std::size_t, 3>{0, 1500, 600}[seed % 3];
  config.window = seed % 5 == 0 ? 3 : config.window;
  config.shuffle = seed % 2 == 0 ? seed : 0;
  config.split = seed % 4 == 1 ? static_split : "auto";
  return config;
}

// Returns whether the fault was reported.
bool survives_a_fault(Runtime& runtime, Faults& faults, std::uint64_t seed) {
  const std::array kinds{&faults.refused_allocation, &faults.allocation, &faults.copy, &faults.copy,
                         &faults.launch};
  *kinds[seed % kinds.size()] = static_cast<int>(seed * 7 % 23);
  bool reported = false;
  try {
    const bool matched = matches(runtime, seed);
    REQUIRE(matched);
  } catch (const DeviceError& error) {
    CHECK_THAT(error.what(), contains("injected"));
    reported = true;
  }
  faults.clear();
  REQUIRE(matches(runtime, seed + 1));
  return reported;
}

TEST_CASE("random programs on the CPU") {
  for (std::uint64_t seed = 1; seed <= seeds(60); ++seed) {
    CAPTURE(seed);
    Config config = varied_config(seed, "static");
    config.check = seed % 7 == 0;
    Runtime runtime = runtime_with(1 + static_cast<int>(seed / 2 % 4), 0, config);
    REQUIRE(matches(runtime, seed));
  }
}

TEST_CASE("random programs on the CPU and three GPUs") {
  std::uint64_t gpu_chunks = 0;
  for (std::uint64_t seed = 1; seed <= seeds(120); ++seed) {
    CAPTURE(seed);
    const Config config = varied_config(seed, "static:1,1,1,1");
    Runtime runtime(config, fake_machine(1 + static_cast<int>(seed / 4 % 3), 3, seed));
    REQUIRE(matches(runtime, seed));
    for (const DeviceUsage& usage : runtime.usage()) {
      if (config.device_memory > 0) REQUIRE(usage.peak_memory <= config.device_memory);
    }
    gpu_chunks += runtime.usage()[3].chunks;
  }
  CHECK(gpu_chunks > 200);
}

TEST_CASE("random programs with faults") {
  int reported = 0;
  for (std::uint64_t seed = 1; seed <= seeds(100); ++seed) {
    CAPTURE(seed);
    Faults faults;
    Runtime runtime(varied_config(seed, "static:1,1,1"),
                    with_faults(fake_machine(2, 2, seed), faults));
    reported += survives_a_fault(runtime, faults, seed) ? 1 : 0;
  }
  CHECK(std::cmp_greater(reported, seeds(30)));
}

void check_on_two_devices(const char* devices) {
  Config config{.devices = devices, .split = "static:1,1,1"};
  config.device_memory = GENERATE(0, 600);
  config.shuffle = GENERATE(0, 1);
  Faults faults;
  Runtime runtime(config, with_faults(detail::discover_machine(config), faults));
  for (std::uint64_t seed = 1; seed <= seeds(10); ++seed) {
    CAPTURE(config.device_memory, config.shuffle, seed);
    survives_a_fault(runtime, faults, seed);
  }
  CHECK(runtime.usage()[1].chunks > 50);
  CHECK(runtime.usage()[2].chunks > 50);
}

TEST_CASE("random programs on two OpenCL devices", "[.opencl]") {
  check_on_two_devices("cpu,opencl");
}

TEST_CASE("random programs on the CUDA double", "[.cuda_double]") {
  const FreshMachine machine;
  check_on_two_devices("cpu,cuda");
}

}  // namespace
}  // namespace hetra::test
