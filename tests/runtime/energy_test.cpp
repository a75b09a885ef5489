// The meters, what is learned from them, and what is said where there is none.
#include <hetra/hetra.hpp>
#include <hetra/policy.hpp>

#include <fstream>
#include <thread>

#include "devices/cuda_double/fresh_machine.hpp"
#include "energy/power_model.hpp"
#include "runtime/support/trace_file.hpp"

namespace hetra::test {
namespace {

// As Linux lays it out for two processors, with zones that must not be counted.
class PowercapFolder {
 public:
  static constexpr std::uint64_t range = 262'143'328'850;

  PowercapFolder() {
    for (const auto& [zone, name] : {std::pair{"intel-rapl:0", "package-0"},
                                     {"intel-rapl:1", "package-1"},
                                     {"intel-rapl:0:0", "core"},
                                     {"intel-rapl:2", "psys"},
                                     {"intel-rapl-mmio:0", "package-0"}}) {
      std::filesystem::create_directory(folder_.path() / zone);
      std::ofstream(folder_.path() / zone / "name") << name << '\n';
      std::ofstream(folder_.path() / zone / "max_energy_range_uj") << range << '\n';
      set(zone, std::to_string(range - 1'000'000));
    }
  }

  // At once, since the runtime's thread may be reading.
  void set(const std::string& zone, const std::string& microjoules) const {
    std::ofstream(folder_.path() / "new") << microjoules << '\n';
    std::filesystem::rename(folder_.path() / "new", folder_.path() / zone / "energy_uj");
  }
  Config config(const std::string& devices = "cpu") const {
    return {.devices = devices, .powercap = folder_.path()};
  }

 private:
  TemporaryDirectory folder_;
};

bool is_about(std::optional<double> value, double expected, double part = 1e-9) {
  return value && std::abs(*value - expected) <= part * expected;
}

TEST_CASE("the CPU's joules are those of its packages, also when a counter wraps") {
  const PowercapFolder folder;
  const Runtime rt(folder.config());
  for (const char* zone : {"intel-rapl:0:0", "intel-rapl:2", "intel-rapl-mmio:0"})
    folder.set(zone, "5");
  folder.set("intel-rapl:0", std::to_string(PowercapFolder::range - 500'000));
  folder.set("intel-rapl:1", "2000000");
  CHECK(is_about(rt.usage()[0].joules, 3.5));
  folder.set("intel-rapl:0", "0");
  CHECK(is_about(rt.energy().joules, 4));

  folder.set("intel-rapl:1", "many");
  CHECK_FALSE(rt.usage()[0].joules);
  CHECK_THAT(rt.energy().why_no_joules, contains("intel-rapl:1/energy_uj does not hold a number"));
}

TEST_CASE("a counter that stands still or is reset measures nothing") {
  const PowercapFolder folder;
  Config config = folder.config();
  config.objective = Objective::energy;
  CHECK_THROWS_WITH(Runtime(config), contains("its counter does not advance"));

  folder.set("intel-rapl:0", "1000");
  const Runtime rt(folder.config());
  folder.set("intel-rapl:0", "0");
  CHECK_THAT(rt.energy().why_no_joules, contains("has been reset"));
}

TEST_CASE("without a counter there are no joules, and no objective but time") {
  const PowercapFolder folder;
  Config config = folder.config();
  const bool is_there = GENERATE(true, false);
  std::filesystem::remove(config.powercap + "/intel-rapl:1/energy_uj");
  if (!is_there) config.powercap += "/nowhere";
  const std::string reason = is_there ? "cannot read" : "has no processor's counter";
  const DeviceUsage usage = Runtime(config).usage()[0];
  CHECK_FALSE(usage.joules);
  CHECK_THAT(usage.why_no_joules, contains(reason));
  config.set("objective", GENERATE("energy", "edp"));
  CHECK_THROWS_WITH(Runtime(config),
                    contains("nothing measures the energy of cpu") && contains(reason));
  CHECK_THROWS_WITH(config.set("objective", "money"), contains("time, energy or edp"));
}

TEST_CASE("each GPU has its own counter, or the reason why not", "[.cuda_double]") {
  const FreshMachine machine({.first_card = 7});
  const PowercapFolder folder;
  Config config = folder.config("cuda");
  {
    const Runtime rt(config);
    const double before = rt.usage()[0].joules.value();
    const double start = rt.seconds();
    std::this_thread::sleep_for(std::chrono::milliseconds(350));
    const std::vector<DeviceUsage> usage = rt.usage();
    // Card 7 draws 800 W, in steps of 80 J.
    const double joules = usage[0].joules.value() - before;
    CHECK((joules >= 3 * 80 - 1e-6 && joules <= 800 * (rt.seconds() - start) + 2 * 80));
    CHECK(usage[0].meter_seconds == 0.1);
    CHECK_THAT(usage[1].why_no_joules, contains("Not Supported"));
    CHECK_THAT(rt.energy().why_no_joules, contains("cuda:1"));
  }
  config.objective = Objective::energy;
  CHECK_THROWS_WITH(Runtime(config), contains("nothing measures the energy of cuda:1"));
  config.devices = "cuda:0";
  // The CPU always counts, and its counter has to be seen to move.
  const std::jthread counting([&](const std::stop_token& stop) {
    for (std::uint64_t left = 999'999; !stop.stop_requested(); --left) {
      folder.set("intel-rapl:0", std::to_string(PowercapFolder::range - left));
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  CHECK(Runtime(config).energy().joules);
}

constexpr Kernel keep_busy{"keep busy", [](auto i, auto x) { x[i] = 1; }};

TEST_CASE("a simulated device draws its idle watts, and more for each busy core") {
  const TemporaryDirectory folder;
  const TraceFile trace;
  const std::string file = folder.path() / "platform.json";
  std::ofstream(file) << R"({"noise": 0, "gpus": [
      {"gflops": 1, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 50, "idle_watts": 20, "busy_watts": 120},
      {"gflops": 1, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 50}],
      "cpu": {"cores": 4, "gflops_per_core": 1, "gb_per_s": 1000, "idle_watts": 10, "busy_watts": 50}})";
  {
    Runtime rt(trace.added_to({.simulate = file}));
    rt.submit("two seconds", [] {}, cost(Cost{2e9}));
    rt.parallel_for(8, keep_busy, out(rt.buffer<double>(8)), cost(Cost{0.5e9}), on("cuda:0"));
    rt.wait();
    const std::vector<DeviceUsage> usage = rt.usage();
    CHECK(is_about(usage[0].joules, 2 * (10 + 10), 1e-4));
    CHECK(is_about(usage[1].joules, 2 * 20 + 0.5 * 100, 1e-4));
    CHECK_THAT(usage[2].why_no_joules, contains("no watts"));
  }
  const RecordedTrace recorded = trace.read();
  CHECK(recorded.events("unmetered").at(0).at("args").at("device") == 2);
  double most = 0;
  for (const Json& sample : recorded.events("counter", "power"))
    most = std::max(most, sample.at("args").at("watts").get<double>());
  CHECK(is_about(most, 120, 1e-3));

  std::ofstream(file)
      << R"({"cpu": {"cores": 4, "gflops_per_core": 1, "gb_per_s": 1, "idle_watts": 10, "busy_watts": 9}})";
  CHECK_THROWS_WITH(Runtime({.simulate = file}), contains("busy_watts"));
}

TEST_CASE("policies learn the watts of a platform from its meters") {
  Config config{
      .split = "spy", .simulate = "workstation", .dry_run = true, .objective = Objective::edp};
  struct Thirds final : Splitter, Split {
    std::unique_ptr<Split> split(const ReadyWork& work) override {
      auto made = std::make_unique<Thirds>();
      made->parts = work.divided(std::array{1.0, 1.0, 1.0});
      return made;
    }
    std::optional<Segment> next(int device, int /*in_flight*/) override {
      return std::exchange(parts.at(device), {});
    }
    std::vector<Segment> parts;
  };
  std::function<Powers()> powers;
  config.splitters["spy"] = [&](const PolicyContext& context) {
    powers = context.powers;
    return std::make_unique<Thirds>();
  };
  Runtime rt(config);
  CHECK(powers().objective == Objective::time);
  const auto x = rt.buffer<int>(1 << 20);
  for (int launch = 0; launch < 5; ++launch)
    rt.parallel_for(x.size(), keep_busy, out(x), cost(Cost{1e9}));
  rt.wait();
  const Powers learned = powers();
  CHECK(is_about(learned.idle_watts, 30 + 25 + 15, 1e-3));
  for (std::size_t device = 0; const double added : {170, 325, 155})
    CHECK(is_about(learned.busy_watts.at(device++), added, 1e-3));
}

TEST_CASE("a coarse meter's windows give idle and busy watts apart, or together under one load") {
  detail::PowerModel varied;
  detail::PowerModel steady;
  CHECK_FALSE(varied.fit());
  for (int window = 0; window < 40; ++window) {
    const double busy = window % 4 / 3.0;
    varied.add(busy, (70 + 630 * busy) * (window % 3 == 0 ? 1.05 : 0.975));
    steady.add(1, 500);
  }
  CHECK(is_about(varied.fit()->idle, 70, 0.1));
  CHECK(is_about(varied.fit()->added, 630, 0.03));
  CHECK(is_about(steady.fit()->idle + steady.fit()->added, 500));
}

}  // namespace
}  // namespace hetra::test
