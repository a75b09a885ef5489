// A quick part of bench/splitters and bench/placement. All times are virtual.
#include <cmath>

#include "measure/statistics.hpp"
#include "measure/trial.hpp"
#include "studies/placement.hpp"
#include "studies/splitting.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using namespace studies;

constexpr SplitEffort quick{{.grid_points = 21, .finalists = 1, .finest_step = 0.01}, 40};

TEST_CASE("balance counts only the devices that took part") {
  const measure::Sample sample{5, {{.work = 1, .end = 1}, {}, {.work = 3, .end = 4}}};
  CHECK(sample.balance() == 0.25);
  CHECK(sample.shares() == std::vector{0.25, 0.0, 0.75});
  CHECK(measure::efficiency(2, std::vector{2.0, 2.0}) == 0.5);
}

TEST_CASE("a spike does not undo settling, but a relapse does") {
  const auto settling = [](const std::vector<double>& seconds) {
    return launch_of_settling(seconds, 1, 0.03);
  };
  CHECK(settling({1, 1, 1, 1, 1, 1}) == 1);
  CHECK(settling({3, 2, 1, 1, 1, 1, 9, 1, 1}) == 3);
  CHECK(settling({5, 4, 3, 2, 1.1, 1.02, 1, 1, 1}) == 6);
  CHECK(settling({1, 1, 1, 2, 2, 2, 1, 1, 1, 1}) == 7);
}

TEST_CASE("the studies know the built-in platforms' figures") {
  for (const PlatformFigures& figures : known_platforms()) {
    if (!figures.built_in) continue;
    for (const char* kernel : {"saxpy", "nbody"}) {  // bound by memory, and by arithmetic
      const auto ends_on = [&](const std::string& platform) {
        Config config = planning_on(platform);
        config.split = "static";
        std::vector<double> ends;
        for (const auto& part : measure::Trial(config, kernel, {}).launch().parts) {
          ends.push_back(part.end);
        }
        return ends;
      };
      CHECK_THAT(ends_on(PlatformFile(figures).path()),
                 Catch::Matchers::Approx(ends_on(figures.name)));
    }
  }
}

TEST_CASE("the search finds the shares that the rates imply") {
  const auto shares =
      best_static_shares(planning_on("laptop"), {"perlin", {.size = 8000}}, quick.search);
  CHECK(std::abs(shares.at(0) - 120.0 / (120 + 150)) < 0.02);
}

void check_targets(const std::string& platform, const KernelCase& what) {
  CAPTURE(platform, what.kernel, what.options.size.value_or(0), what.options.wrapped);
  const SplitStudy study = study_split(planning_on(platform), what, quick);
  CHECK(study.automatic.seconds / study.searched_seconds <= most_over_searched);
  CHECK(study.automatic.seconds / study.best_policy.seconds <= most_over_policy);
  CHECK(study.automatic.seconds / study.best_device.seconds <= most_over_device);
}

TEST_CASE("auto keeps up with the best static split, splitter and device") {
  for (const char* platform : {"laptop", "workstation"}) {
    check_targets(platform, {"saxpy", {.size = 1000}});
    check_targets(platform, {"saxpy"});
    check_targets(platform, {"mandelbrot"});
    check_targets(platform, {"matmul", {.size = 4000}});
  }
  check_targets("laptop", {"saxpy", {.wrapped = true}});
  check_targets("laptop", {"jacobi"});
  check_targets("workstation", {"saxpy", {.wrapped = true}});
  check_targets("workstation", {"jacobi"});
}

TEST_CASE("auto recovers when a device drops to a third of its speed") {
  const std::string platform = GENERATE("laptop", "workstation");
  CAPTURE(platform);
  const RecoveryStudy study =
      study_recovery(*find_platform(platform), {"perlin", {.size = 8000}}, quick);
  CHECK(study.after.reached_at > 1);  // the drop did upset the split
  CHECK(study.after.reached_at <= most_recovery_launches);
  CHECK(study.after.seconds / study.searched_seconds <= most_over_searched);
}

TEST_CASE("on Cholesky, heft is near the bound and locality moves less than eager") {
  constexpr Index size = 81'920;
  constexpr Index block = 2048;
  const auto with = [](const std::string& scheduler) {
    return factorise(planning_on("node"), scheduler, size, block).second;
  };
  const double over_bound =
      with("heft").seconds / cholesky_bound(*find_platform("node"), size, block).seconds();
  CHECK(over_bound >= 1);
  CHECK(over_bound <= most_over_bound);
  CHECK(with("locality").bytes_moved() < with("eager").bytes_moved());
}

}  // namespace
}  // namespace hetra::test
