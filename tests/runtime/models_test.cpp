#include <hetra/models.hpp>

#include <thread>

#include "models/family_model.hpp"
#include "models/identity.hpp"
#include "models/link_model.hpp"
#include "registry.hpp"
#include "runtime/support/platforms.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a level ignores one outlier, and believes two") {
  detail::Level level;
  for (const double sample : {1.01, 0.99, 1.0, 30.0, 1.0}) CHECK(!level.add(sample));
  CHECK(is_near(level.value(), 1));
  CHECK(!level.add(3));
  CHECK(level.add(3));
  CHECK(is_near(level.value(), 3));
}

TEST_CASE("a link's latency and rate are told apart") {
  detail::LinkModel link;
  for (const double bytes : {8.0, 1e6, 1e3, 1e8, 64.0, 1e7})
    link.observe(bytes, 50e-6 + bytes / 2e9);
  link.observe(1e6, 1);
  CHECK(is_near(link.latency(), 50e-6, 0.02));
  CHECK(is_near(link.bytes_per_second(), 2e9, 0.02));
}

TEST_CASE("the shape tells an unfilled device from uneven work") {
  const bool uneven = GENERATE(false, true);
  const auto time_of = [&](const detail::Stretch& portion, double filling) {
    const double power = uneven ? 2 : 1;
    return (std::pow(portion.to + 0.2, power) - std::pow(portion.from + 0.2, power)) *
           std::max(1.0, filling / portion.items);
  };
  const auto portion = [](double from, double to) {
    return detail::Stretch{from, to, 1e6 * (to - from)};
  };
  std::array<detail::Evidence, 2> devices{{{{}, 4}, {{}, 65536, 1}}};
  for (const auto& each :
       {portion(0, 0.1), portion(0.1, 0.3), portion(0.3, 0.35), portion(0.5, 0.9)}) {
    devices[0].samples.push_back({each, time_of(each, 1)});
  }
  for (const auto& each :
       {portion(0.9, 1), portion(0.4, 0.9), portion(0.35, 0.4), portion(0.1, 0.4)}) {
    devices[1].samples.push_back({each, time_of(each, 2e5) / 7});
  }
  const detail::Shape shape(devices);
  CHECK(shape.is_even() == !uneven);
  for (const auto& each : {portion(0.2, 0.3), portion(0.5, 0.65), portion(0.6, 1)}) {
    CAPTURE(uneven, each.from, shape.of(1, each) / shape.of(1, portion(0, 1)),
            time_of(each, 2e5) / time_of(portion(0, 1), 2e5));
    CHECK(is_near(shape.of(1, each) / shape.of(1, portion(0, 1)),
                  time_of(each, 2e5) / time_of(portion(0, 1), 2e5), 0.15));
  }
}

TEST_CASE("numbered tasks share a name") {
  const auto name_of = [](std::string_view name) {
    return detail::kernel_name({.form = detail::Form::variants, .call = {.name = name}});
  };
  CHECK(name_of("gemm(3, 14)") == "gemm");
  CHECK(name_of("stage2 7") == "stage2");
  CHECK(name_of("12") == "12");
}

// A simulated machine that keeps its models, as only real ones otherwise do.
class CachedRuns {
 public:
  CachedRuns() {
    config.on_warning = [this](const std::string& text) { warnings.push_back(text); };
  }

  // The time of the first launch, whose data need not move.
  template <class Code>
  double run(const Code& kernel, Index items = 1 << 20) const {
    detail::Machine machine = detail::discover_machine(config);
    machine.cache_dir = config.cache_dir;
    Runtime rt(config, std::move(machine));
    const auto x = rt.buffer<double>(items);
    const auto launch = [&] { rt.parallel_for(items, kernel, out(x), cost(Cost{8e9})); };
    const double first = seconds_of(rt, launch);
    for (int i = 0; i < 5; ++i) seconds_of(rt, launch);
    rt.host_view(in(x));
    return first;
  }

  fs::path kernel_file() const {
    for (const auto& entry : fs::directory_iterator(folder.path() / "models")) {
      if (entry.path().stem().string().size() == 16) return entry.path();
    }
    return {};
  }

  TemporaryDirectory folder;
  PlatformFile platform = plain_platform(R"("launch_us": 1e5)");
  Config config{.cache_dir = folder.path(), .simulate = platform.path(), .dry_run = true};
  std::vector<std::string> warnings;
};

constexpr Kernel set_to_one{"set", [](auto i, auto x) { x[i] = 1.0; }};
constexpr Kernel set_to_two{"set", [](auto i, auto x) { x[i] = 2.0; }};

TEST_CASE("a warm cache settles the first launch, for the same source and hardware") {
  CachedRuns runs;
  const double cold = runs.run(set_to_one);
  CHECK(cold > 1.2);
  CHECK(is_near(runs.run(set_to_one), 1.075, 0.01));
  CHECK(runs.run(set_to_two) == cold);

  const StoredModels stored = stored_models(runs.config);
  REQUIRE(stored.models.size() == 4);
  CHECK((stored.models[0].kernel == "set" && stored.models[0].variant == "portable"));
  CHECK(is_near(stored.models[0].seconds, 4, 0.01));
  REQUIRE(stored.links.size() == 1);
  CHECK(is_near(stored.links[0].bytes_per_second, 1e9, 0.01));

  runs.config.cold = true;
  CHECK(runs.run(set_to_one) == cold);
  runs.config.cold = false;
  runs.config.cpus = 1;
  runs.run(set_to_one);
  CHECK(stored_models(runs.config).models.size() == 5);
  CHECK(clear_models(runs.config) == 3);
  CHECK(stored_models(runs.config).models.empty());
  CHECK(runs.warnings.empty());
}

TEST_CASE("concurrent runs merge their models") {
  const CachedRuns runs;
  {
    std::vector<std::jthread> threads;
    threads.reserve(6);
    for (int i = 0; i < 6; ++i) threads.emplace_back([&, i] { runs.run(set_to_one, 4096 << i); });
  }
  CHECK(stored_models(runs.config).models.size() == 12);
}

TEST_CASE("a damaged file costs one warning and is replaced; a foreign one is left alone") {
  CachedRuns runs;
  const double cold = runs.run(set_to_one);
  const fs::path file = runs.kernel_file();
  fs::resize_file(file, fs::file_size(file) / 2);
  std::ofstream(file.parent_path() / "links.json") << "\xff\xfe";
  CHECK(runs.run(set_to_one) == cold);
  CHECK(runs.run(set_to_one) < cold);
  CHECK(runs.warnings.size() == 1);

  const std::string foreign = GENERATE(R"({"format": "hetra-models", "version": 2})", "[1, 2]");
  std::ofstream(file) << foreign;
  CHECK(runs.run(set_to_one) == cold);
  REQUIRE(runs.warnings.size() == 2);
  CHECK_THAT(runs.warnings[1], contains(file.string()));
  CHECK(fs::file_size(file) == foreign.size());
}

TEST_CASE("a file that is nested too deeply is damaged") {
  CachedRuns runs;
  const double cold = runs.run(set_to_one);
  std::ofstream(runs.kernel_file()) << std::string(1 << 20, '[');
  CHECK(runs.run(set_to_one) == cold);
  REQUIRE(runs.warnings.size() == 1);
  CHECK_THAT(runs.warnings[0], contains("nested more than 32 deep"));
}

TEST_CASE("a cache that cannot be written costs one warning") {
  CachedRuns runs;
  std::ofstream(runs.folder.path() / "models") << "a file in place of the folder";
  runs.run(set_to_one);
  REQUIRE(runs.warnings.size() == 1);
  CHECK_THAT(runs.warnings[0], contains("not kept"));
}

}  // namespace
}  // namespace hetra::test
