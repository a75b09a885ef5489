// A quick part of bench/shared_loops. All times are virtual.
#include "studies/loops.hpp"
#include "studies/platforms.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

double step_seconds(Config config, const std::string& devices, std::string_view loop, Index n) {
  config.devices = devices;
  return studies::seconds_for_each_step(config, loop, n, 20, 100);
}

TEST_CASE("every loop gives the CPU's values under one cut") {
  // With a fast link and a slow CPU, even small grids are worth sharing.
  const studies::PlatformFile platform(
      {"test", 2, 0.01, 0.01, std::vector<studies::GpuFigures>(3, {0.5, 0.5, 1, 1, 100, 10, 5}),
       false});
  for (const std::string_view name : studies::TimeLoop::names) {
    CAPTURE(name);
    std::vector<std::vector<double>> results;
    for (const Config& config : {Config{.devices = "cpu"}, Config{.simulate = platform.path()}}) {
      Runtime runtime(config);
      studies::TimeLoop loop(runtime, name, 130);
      loop.run(30);
      results.push_back(loop.result());
    }
    CHECK(std::ranges::equal(results[0], results[1], [](double a, double b) {
      return std::abs(a - b) <= 1e-11 * (1 + std::abs(a));
    }));
  }
}

TEST_CASE("a loop on all devices is no slower than on the best one") {
  for (const char* platform : {"workstation", "node"}) {
    for (const char* loop : {"jacobi", "hydro", "shrinking", "transposed", "multigrid", "red_black",
                             "periodic", "wrapped"}) {
      CAPTURE(platform, loop);
      const Config config = studies::planning_on(platform);
      CHECK(step_seconds(config, "auto", loop, 1024) <=
            1.03 * step_seconds(config, "cuda:0", loop, 1024));
    }
  }
}

TEST_CASE("a loop gets a new cut when it changes its size") {
  const Config config = studies::planning_on("node");
  CHECK(step_seconds(config, "auto", "collapse", 3000) <
        1.05 * step_seconds(config, "cuda:0", "collapse", 3000));
  // It begins too small for a GPU, and its data then has to follow it there.
  CHECK(step_seconds(config, "auto", "front", 8192) <
        step_seconds(config, "cpu", "front", 8192) / 2);
}

TEST_CASE("a large stencil keeps four GPUs busy, thanks to deep halos") {
  Config config = studies::planning_on("node");
  const double one = step_seconds(config, "cuda:0", "jacobi", 8192);
  CHECK(one / step_seconds(config, "auto", "jacobi", 8192) > 3.5);
  config.halos = 0;
  CHECK(one / step_seconds(config, "auto", "jacobi", 8192) < 3.3);
}

TEST_CASE("a loop's cut follows a device that slows down") {
  const studies::PlatformFigures& node = *studies::find_platform("node");
  const auto later_steps = [&](Index n, double at) {
    const studies::PlatformFile platform(node, studies::Slowdown{1, at, 0.25});
    const double slowed = studies::seconds_for_each_step(studies::planning_on(platform.path()),
                                                         "maxwell", n, 400, 200);
    return slowed /
           studies::seconds_for_each_step(studies::planning_on("node"), "maxwell", n, 400, 200);
  };
  // Three and a quarter GPUs are left of four.
  CHECK(later_steps(8192, 0.1) < 1.1 * 4 / 3.25);
  // A loop that runs on one GPU goes to another.
  CHECK(later_steps(512, 0.001) < 1.1);
}

}  // namespace
}  // namespace hetra::test
