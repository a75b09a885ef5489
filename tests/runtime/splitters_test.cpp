// On simulated platforms without noise, where the best split can be worked out by hand.
#include <hetra/policy.hpp>

#include "runtime/support/machines.hpp"
#include "runtime/support/platforms.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

constexpr Index split_items = 1 << 20;

// A launch of 8 GFLOP, which takes the plain platform 1 s at best.
class Launcher {
 public:
  explicit Launcher(Config config) : runtime((config.dry_run = true, config)) {}

  template <class... Hints>
  double once(const Hints&... hints) {
    return seconds_of(runtime, [&] {
      runtime.parallel_for(split_items, increment, inout(x), cost(Cost{8e9}), hints...);
    });
  }
  template <class... Hints>
  double last_of(int launches, const Hints&... hints) {
    for (int i = 1; i < launches; ++i) once(hints...);
    return once(hints...);
  }

  Runtime runtime;
  Buffer<double> x = runtime.buffer<double>(split_items);
};

TEST_CASE("each splitter shares a launch as it says") {
  const auto platform = plain_platform();
  const auto seconds = [&](const char* split) {
    return Launcher({.split = split, .simulate = platform.path()}).last_of(3);
  };
  CHECK(is_near(seconds("static:1,1"), 2));
  CHECK(is_near(seconds("static:1,3"), 1));
  CHECK(is_near(seconds("dynamic"), 1, 0.13));
  CHECK(is_near(seconds("hguided:1,3"), 1, 0.07));
  CHECK(is_near(seconds("auto"), 1, 0.01));
}

TEST_CASE("auto finds work that lies unevenly, which nothing has declared") {
  const auto platform = plain_platform();
  const auto uneven = simulated_cost([](const Box<1>& chunk) {
    const auto before = [](Index i) { return std::pow(static_cast<double>(i) / split_items, 4); };
    return Cost{8e9 * (before(chunk.hi[0]) - before(chunk.lo[0]))};
  });
  CHECK(Launcher({.split = "static:1,3", .simulate = platform.path()}).last_of(2, uneven) > 1.3);
  CHECK(is_near(Launcher({.simulate = platform.path()}).last_of(5, uneven), 1, 0.02));
}

TEST_CASE("auto follows a slowdown, and the recovery of a device that it had dropped",
          "[lengthy]") {
  const auto platform = plain_platform(
      R"("launch_us": 1e5, "slowdowns": [{"at": 20, "speed": 0.3333}, {"at": 60, "speed": 5e-3},
                                          {"at": 600, "speed": 1}])");
  Launcher launcher({.simulate = platform.path()});
  const auto run_until = [&](double time) {
    while (launcher.runtime.seconds() < time) launcher.once();
  };
  run_until(20);
  CHECK(is_near(launcher.last_of(4), 2.05, 0.02));
  run_until(500);
  CHECK(is_near(std::min(launcher.once(), launcher.once()), 4, 0.02));
  run_until(5000);
  CHECK(is_near(launcher.once(), 1.075, 0.02));
}

TEST_CASE("one spike does not move a settled split, and a bad first sample is not final") {
  const auto spike = plain_platform(
      R"("launch_us": 1e5, "slowdowns": [{"at": 20, "speed": 0.01}, {"at": 20.3, "speed": 1}])");
  Launcher settled({.simulate = spike.path()});
  while (settled.runtime.seconds() < 19) settled.once();
  const auto moved = settled.runtime.usage()[1].bytes_sent;
  settled.last_of(10);
  CHECK(settled.runtime.usage()[1].bytes_sent == moved);

  const auto bad_start = plain_platform(
      R"("launch_us": 1e5, "slowdowns": [{"at": 0, "speed": 0.001}, {"at": 30, "speed": 1}])");
  CHECK(is_near(Launcher({.simulate = bad_start.path()}).last_of(40), 1.075, 0.02));
}

TEST_CASE("auto leaves out a device that would slow a launch") {
  const auto platform = plain_platform(R"("link_us": 0, "launch_us": 20)");
  Runtime rt({.simulate = platform.path(), .dry_run = true});
  std::vector<double> data(split_items);
  const auto median_seconds = [&](const Buffer<double>& x, double flops) {
    std::vector<double> times(41);
    for (double& time : times) {
      time = seconds_of(rt,
                        [&] { rt.parallel_for(x.size(), increment, inout(x), cost(Cost{flops})); });
    }
    std::ranges::sort(times);
    return times[20];
  };
  CHECK(is_near(median_seconds(rt.buffer<double>(1000), 2e3), 1e-6));
  CHECK(rt.usage()[1].chunks == 0);
  // Every wait takes wrapped memory back, and the link needs 16 ms for both ways.
  CHECK(median_seconds(rt.wrap(data), 1e5) <= 50e-6 * 1.001);
}

TEST_CASE("auto gives a device no more than fits in its memory") {
  const auto platform = plain_platform();
  Runtime rt({.device_memory = split_items * 4, .simulate = platform.path(), .dry_run = true});
  const auto x = rt.buffer<double>(split_items);
  double seconds = 0;
  for (int i = 0; i < 30; ++i) {
    seconds =
        seconds_of(rt, [&] { rt.parallel_for(split_items, increment, inout(x), cost(Cost{8e6})); });
  }
  CHECK(is_near(seconds, 2e-3, 0.1));
}

TEST_CASE("kernels that share a vector agree on where it lies") {
  static constexpr Kernel add_up{"add_up", [](auto i, auto x, auto total) { total[0] += x[i]; }};
  const auto step_seconds = [](const char* devices) {
    Runtime rt({.devices = devices, .simulate = "workstation", .dry_run = true});
    constexpr Index n = 8'000'000;
    const auto x = rt.buffer<double>(n);
    const auto total = rt.buffer<double>(1);
    std::vector<double> times(60);
    for (double& time : times) {
      time = seconds_of(rt, [&] {
        rt.parallel_for(n, increment, inout(x));
        rt.parallel_for(n, add_up, in(x), reduce(total, plus));
      });
    }
    std::ranges::sort(times);
    return times[30];
  };
  CHECK(step_seconds("auto") <= 1.02 * step_seconds("cuda:0"));
}

// Gives the CPU these segments.
class ListedSplit : public Split {
 public:
  explicit ListedSplit(std::vector<Segment> segments) : segments_(std::move(segments)) {}
  std::optional<Segment> next(int device, int /*in_flight*/) override {
    if (device != 0 || given_ == segments_.size()) return std::nullopt;
    return segments_[given_++];
  }

 private:
  std::vector<Segment> segments_;
  std::size_t given_ = 0;
};

class ListedSplitter final : public Splitter {
 public:
  explicit ListedSplitter(const std::vector<Segment>& segments) : segments_(segments) {}
  std::unique_ptr<Split> split(const ReadyWork& /*work*/) override {
    return std::make_unique<ListedSplit>(segments_);
  }

 private:
  const std::vector<Segment>& segments_;
};

// Puts everything on the CPU, and says that it will go on doing so.
class SettledSplitter final : public Splitter {
 public:
  explicit SettledSplitter(std::vector<double>& launches_to_come) : asked_(launches_to_come) {}
  std::unique_ptr<Split> split(const ReadyWork& work) override {
    struct Settled final : ListedSplit {
      using ListedSplit::ListedSplit;
      bool is_settled() const override { return true; }
    };
    asked_.push_back(work.launches_to_come());
    return std::make_unique<Settled>(std::vector{Segment{0, work.length()}});
  }

 private:
  std::vector<double>& asked_;
};

TEST_CASE("short launches that have settled on the CPU bypass the splitter, and still count") {
  std::vector<double> asked;
  Config config{.split = "settled"};
  config.splitters["settled"] = [&](const PolicyContext& /*context*/) {
    return std::make_unique<SettledSplitter>(asked);
  };
  Runtime rt = runtime_with(1, 1, config);
  const auto x = rt.buffer<double>(8);
  rt.submit("clear", [](auto view) { std::ranges::fill(view, 0); }, out(x));
  for (int i = 0; i < 1000; ++i)
    rt.parallel_for(8, increment, inout(x), on(i % 100 == 50 ? "cuda" : ""));
  CHECK(rt.host_view(in(x))[7] == 1000);
  CHECK(rt.usage()[1].chunks == 10);
  CHECK(asked.size() < 900);  // about 16, unless the machine stalls most launches
  CHECK(asked.back() > 16 * 900);
}

TEST_CASE("a program's own splitter is used, and its mistakes are errors") {
  std::vector<Segment> segments;
  Config config{.split = "listed", .simulate = "laptop"};
  config.splitters["listed"] = [&](const PolicyContext& /*context*/) {
    return std::make_unique<ListedSplitter>(segments);
  };
  Runtime rt(config);
  std::vector<double> data(100);
  const auto run = [&](std::vector<Segment> given) {
    segments = std::move(given);
    std::ranges::fill(data, 0);
    rt.parallel_for(100, increment, inout(rt.wrap(data)));
    rt.wait();
  };
  CHECK_THROWS_WITH(run({{0, 60}}), contains("left 40 of its 100"));
  CHECK_THROWS_WITH(run({{0, 60}, {50, 100}}), contains("[50, 100), which overlaps"));
  CHECK_THROWS_WITH(run({{-1, 100}}), contains("outside [0, 100)"));
  CHECK_THROWS_WITH(run({{0, 101}}), contains("outside [0, 100)"));
  run({{70, 100}, {0, 70}});
  CHECK(data == std::vector(100, 1.0));

  config.split = "lsited";
  CHECK_THROWS_WITH(Runtime(config), contains("auto, static, dynamic, hguided, listed"));
}

}  // namespace
}  // namespace hetra::test
