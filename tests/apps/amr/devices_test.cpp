#include <fmt/core.h>

#include <fstream>
#include <set>

#include "apps/amr/runs.hpp"
#include "apps/sparse/devices.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

amr::Example varied_case(int dimensions, int variety) {
  amr::Example given = small_case(dimensions, 5);
  if (variety == 1) {
    given.settings.domain.is_periodic = {false, false, false};
    given.settings.levels[0].ref_ratio = 4;
    given.settings.levels.pop_back();
  }
  return given;
}

TEST_CASE("on the CPU, no schedule changes a bit of the result") {
  amr::Example given = varied_case(GENERATE(2, 3), GENERATE(0, 1));
  given.settings.domain.n_cell = {32, 32, 4};
  const amr::Snapshot expected = on_cpu(given);
  REQUIRE(expected.levels.size() == given.settings.levels.size());
  for (const char* scheduler : {"eager", "ws", "priority", "locality", "heft"}) {
    CHECK((run_on({.devices = "cpu", .scheduler = scheduler}, given).last == expected));
  }
  for (const Config& config :
       {Config{.devices = "cpu", .cpus = 1}, Config{.devices = "cpu", .window = 4},
        Config{.devices = "cpu", .check = true}, Config{.devices = "cpu", .shuffle = 1},
        Config{.devices = "cpu", .shuffle = 2}}) {
    CHECK((run_on(config, given).last == expected));
  }
  given.settings.is_synchronous = true;
  CHECK((on_cpu(given) == expected));
}

TEST_CASE("simulated GPUs agree with the CPU under any policy") {
  const amr::Example given = varied_case(GENERATE(2, 3), GENERATE(0, 1));
  const amr::Snapshot expected = on_cpu(given);
  for (Config config :
       {Config{.split = "static:0.2,0.2,0.2,0.2,0.2"}, Config{.split = "static:0,1,0,0,0"},
        Config{.split = "static:0.7,0,0,0.3,0"}, Config{.split = "dynamic"},
        Config{.scheduler = "eager"}}) {
    CAPTURE(config.split, config.scheduler);
    config.simulate = "node";
    const amr::Outcome outcome = run_on(config, given);
    CHECK(outcome.steps.parts[0].work < static_cast<double>(expected.progress.cell_updates));
    check_close(outcome.last, expected);
  }
}

TEST_CASE("grids that outgrow a device's budget are evicted and come back") {
  const amr::Example given = small_case(3, 2);
  Runtime runtime({.devices = "cuda:0", .device_memory = 1 << 20, .simulate = "node"});
  check_close(run_case(runtime, given).last, on_cpu(given));
  CHECK(runtime.usage()[0].peak_memory <= 1 << 20);
}

TEST_CASE("grids stay on their GPUs, share launches, and send only their edges") {
  amr::Settings settings{.domain{.dimensions = 2, .n_cell{256, 256, 1}},
                         .levels{{.max_grid_size{16, 16, 1}}}};
  Runtime runtime({.devices = "cuda:0,cuda:1", .split = "static:0.5,0.5", .simulate = "node"});
  amr::Simulation simulation(runtime, settings, physics_of(amr::AdvectionProblem{}, 2));
  simulation.step();
  runtime.wait();
  const DeviceUsage before = runtime.usage()[0];
  simulation.step();
  runtime.wait();
  const DeviceUsage after = runtime.usage()[0];
  CHECK(after.chunks - before.chunks < 20);  // for 128 grids
  // Two edges, each with three rows of ghost cells, and the tables for finding dt.
  const std::uint64_t ghosts = sizeof(double) * 2 * 3 * 262;
  CHECK(after.bytes_received - before.bytes_received >= ghosts);
  CHECK(after.bytes_received - before.bytes_received <= 2 * ghosts);
  // Not even new arrays are sent from the host.
  CHECK(after.bytes_received < sizeof(double) * 128 * 256);
}

TEST_CASE("grids go to devices by their measured speed, and leave one that slows down") {
  const TemporaryDirectory folder;
  const std::string platform = folder.path() / "platform.json";
  std::ofstream(platform)
      << R"({"cpu": {"cores": 1, "gflops_per_core": 1, "gb_per_s": 10}, "gpus": [
      {"gflops": 6, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 50,
       "slowdowns": [{"at": 0.1, "speed": 0.25}]},
      {"gflops": 3, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 50}]})";
  amr::Example given = amr::standard_case(2);
  given.settings.domain.n_cell = {256, 256, 1};
  given.settings.levels.resize(1);
  Runtime runtime({.simulate = platform});
  amr::Simulation simulation(runtime, given.settings, given.physics());
  const auto check_shares_at = [&](double seconds, std::initializer_list<double> shares) {
    while (runtime.seconds() < seconds) simulation.step();
    const std::vector<Index> before = simulation.updates_by_device();
    simulation.step();
    for (std::size_t device = 0; const double share : shares) {
      const Index updates = simulation.updates_by_device()[device] - before[device];
      CHECK(std::abs(static_cast<double>(updates) / 65536 - share) < 0.05);
      ++device;
    }
  };
  check_shares_at(0.05, {0.1, 0.6, 0.3});
  check_shares_at(0.15, {1 / 5.5, 1.5 / 5.5, 3 / 5.5});
  given.max_step = simulation.progress().steps;
  check_close(simulation.snapshot().get(), on_cpu(given));
}

TEST_CASE("barriers cost a quarter more on the simulated node") {
  amr::Example given = amr::standard_case(3);
  given.max_step = 4;
  const Config config{.devices = "cpu,cuda:0", .simulate = "node"};
  const double seconds = run_on(config, given).steps.seconds;
  given.settings.is_synchronous = true;
  CHECK(run_on(config, given).steps.seconds > 1.25 * seconds);
}

TEST_CASE("real devices agree with the CPU", "[.][devices]") {
  const amr::Example given = varied_case(3, GENERATE(0, 1));
  const amr::Outcome outcome = run_on(config_for(static_split(GENERATE(0.0, 0.4))), given);
  CHECK(outcome.steps.parts.back().work > 0);
  check_close(outcome.last, on_cpu(given));
}

TEST_CASE("no kernel races or leaves its arrays", "[.][oclgrind]") {
  amr::Example given = small_case(2, 3);
  given.settings.domain.n_cell = {8, 8, 1};
  given.settings.domain.is_periodic[1] = false;
  given.settings.levels.pop_back();
  given.advection.phierr = {1.2};
  check_close(run_on({.devices = "opencl"}, given).last, on_cpu(given));
}

}  // namespace
}  // namespace hetra::test
