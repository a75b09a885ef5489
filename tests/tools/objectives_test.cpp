// What --objective makes of splits, loops and tasks on the simulated platforms.
#include "studies/objectives.hpp"
#include "measure/trial.hpp"
#include "studies/loops.hpp"
#include "studies/platforms.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

Config aiming_at(const std::string& objective, const std::string& platform) {
  Config config = studies::planning_on(platform);
  config.set("objective", objective);
  return config;
}

TEST_CASE("the settled split is within 3% of the best static one for each objective") {
  const Config config =
      aiming_at(GENERATE("energy", "edp"), GENERATE("laptop", "workstation", "node"));
  const studies::KernelCase what{GENERATE("saxpy", "nbody"), {.size = 2'000'000}};
  CAPTURE(config.simulate, config.objective, what.kernel);
  const auto [automatic, searched] = studies::study_objective(config, what, {80, 1, 0.01});
  CHECK(studies::score_of(automatic, config.objective) <=
        studies::most_over_frugal_search * studies::score_of(searched, config.objective));
}

TEST_CASE("the fastest split is not the most frugal") {
  const studies::KernelCase what{"nbody", {.size = 200'000}};
  const measure::Sample fast = studies::settled_launch(aiming_at("time", "workstation"), what);
  const measure::Sample frugal = studies::settled_launch(aiming_at("energy", "workstation"), what);
  CHECK(fast.seconds < 0.92 * frugal.seconds);
  CHECK(frugal.joules.counted < 0.82 * fast.joules.counted);
  CHECK(frugal.shares() == std::vector<double>{0, 1, 0});
}

TEST_CASE("a loop takes no more energy than under any other choice") {
  const std::string platform = GENERATE("laptop", "workstation", "node");
  const std::string name = GENERATE("wave", "hydro");
  CAPTURE(platform, name);
  const auto joules_under = [&](const Config& config) {
    Runtime rt(config);
    studies::TimeLoop loop(rt, name, 4096);
    loop.run(100);
    rt.wait();
    return measure::sample_of(rt, [&] { loop.run(100); }).joules.counted;
  };
  const double frugal = joules_under(aiming_at("energy", platform));
  Config other = aiming_at("time", platform);
  CHECK(frugal <= 1.03 * joules_under(other));
  const std::size_t devices = Runtime(other).devices().size();
  for (std::size_t alone = 0; alone < 2; ++alone) {
    other.split = "static:";
    for (std::size_t device = 0; device < devices; ++device)
      other.split += device == alone ? "1," : "0,";
    other.split.pop_back();
    CHECK(frugal <= 1.03 * joules_under(other));
  }
}

TEST_CASE("tasks stay off a device that does not repay its energy") {
  const auto settled = [](const std::string& objective) {
    measure::Trial trial(aiming_at(objective, "workstation"), "cholesky",
                         {.size = 32'768, .block = 2048});
    trial.repetition();
    return trial.repetition();
  };
  const measure::Sample fast = settled("time");
  const measure::Sample frugal = settled("energy");
  CHECK(fast.shares()[1] < 0.9);
  CHECK(frugal.shares()[1] > 0.97);
  CHECK(frugal.joules.counted < 0.85 * fast.joules.counted);
}

}  // namespace
}  // namespace hetra::test
