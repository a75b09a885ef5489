// The search on a bench of known times, and the whole tuner on OpenCL.
#include <hetra/hetra.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <numeric>
#include <set>
#include <thread>
#include <vector>

#include "compiler/agreement.hpp"
#include "compiler/search.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

using detail::Pass;
using detail::Recipe;

// Only vectors and unrolling apply. Unrolling pays only with vectors, and vectors of 16 are wrong.
class KnownBench final : public detail::TestBench {
 public:
  virtual ~KnownBench() = default;

  Recipe applied(const Recipe& recipe) override {
    return Recipe()
        .set(Pass::vector, std::max(1, recipe[Pass::vector]))
        .set(Pass::unroll, std::max(1, recipe[Pass::unroll]));
  }
  std::string fault_of(const Recipe& recipe) override {
    clock += 1;
    CHECK(compiled.insert(applied(recipe)).second);
    return recipe[Pass::vector] == 16 ? "its results differ" : "";
  }
  double seconds(const Recipe& recipe) override {
    const int lanes = applied(recipe)[Pass::vector];
    const double time = lanes == 16 ? 1e-4 : lanes == 4 ? 2e-3 : lanes == 1 ? 8e-3 : 4e-3;
    // A lucky candidate is fast only until the search is over.
    if (is_only_luck && clock > 7) return 8e-3;
    return recipe[Pass::unroll] == 2 && lanes > 1 ? time / 2 : time;
  }
  double now() override { return clock; }

  double clock = 0;
  bool is_only_luck = false;
  std::set<Recipe> compiled;
};

std::string verdict_on(const Tuning& tuning, const std::string& change) {
  const auto trial = std::ranges::find(tuning.trials, change, &Tuning::Trial::change);
  return trial == tuning.trials.end() ? "not tried" : trial->verdict;
}

TEST_CASE("the search keeps the fastest passes that are right") {
  KnownBench bench;
  const Tuning tuning = search(bench, {.budget_seconds = 100});
  CHECK(tuning.passes == "vector=4,unroll=2");
  CHECK(tuning.plain_seconds == 8e-3);
  CHECK(tuning.seconds == 1e-3);
  CHECK(verdict_on(tuning, "vector=16") == "its results differ");
  CHECK(verdict_on(tuning, "vector=2") == "slower");
  CHECK(verdict_on(tuning, "unroll=4") == "no gain");
  CHECK(verdict_on(tuning, "stage") == "does not apply");
}

TEST_CASE("the search obeys annotations and its budget, and distrusts luck") {
  KnownBench bench;
  SECTION("a forbidden pass") {
    const Tuning tuning =
        search(bench, {.forced = Recipe::parse("vector=off"), .budget_seconds = 100});
    CHECK(tuning.passes.empty());
    CHECK(verdict_on(tuning, "vector=4") == "not tried");
  }
  SECTION("little time") {
    const Tuning tuning = search(bench, {.budget_seconds = 1.5});
    CHECK(tuning.passes == "vector=8");
    CHECK(bench.compiled.size() == 2);
    CHECK(verdict_on(tuning, "unroll") == "out of time");
  }
  SECTION("luck") {
    bench.is_only_luck = true;
    const Tuning tuning = search(bench, {.budget_seconds = 100});
    CHECK(verdict_on(tuning, "vector=4") == "kept");
    CHECK(tuning.passes.empty());
  }
}

TEST_CASE("results agree to rounding, and no further") {
  const auto agree = [](const std::vector<double>& a, const std::vector<double>& b) {
    return detail::agree(ir::Type::f64, std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
  };
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK(agree({1, 1e-17, nan}, {1 + 1e-15, -1e-16, -nan}));
  CHECK_FALSE(agree({1, 1e300}, {1.001, 1e300}));
  CHECK_FALSE(agree({1, 2}, {1, nan}));
}

TEST_CASE("passes that do not exist are refused by name") {
  CHECK_THROWS_WITH(Recipe::parse("vectors=4"), contains("'vectors'") && contains("outputs"));
  CHECK_THROWS_WITH(Recipe::parse("vector=3"), contains("power of two"));
  CHECK_THROWS_WITH(Recipe::parse_nested("warp"), contains("warp-launch"));
  constexpr Kernel misspelt{"misspelt", [](auto i, auto y) { y[i] = 1; }, passes("unrol=2")};
  Runtime runtime({.devices = "cpu"});
  CHECK_THROWS_WITH(runtime.parallel_for(1, misspelt, out(runtime.buffer<int>(1))),
                    contains("misspelt") && contains("'unrol'"));
}

TEST_CASE("idle workers share one huge inner loop") {
  Runtime runtime({.devices = "cpu"});
  if (runtime.devices()[0].compute_units < 2) return;
  // The first trip waits for the last, which only another worker can reach.
  constexpr Index trips = 100'000;
  const double deadline = runtime.seconds() + 60;
  std::atomic<bool> reached_end = false;
  const auto term = [&](Index at) {
    if (at == trips - 1) reached_end = true;
    while (at == 0 && !reached_end && runtime.seconds() < deadline) std::this_thread::yield();
    return at == 0 && !reached_end ? -1 : at;
  };
  Index total = 0;
  runtime.parallel_for(GENERATE(1, 50), Kernel{"huge", cpu([&](Box<1> rows) {
                                                 if (rows.lo[0] == 0)
                                                   total = k::sum(0, trips, term);
                                               })});
  runtime.wait();
  CHECK(total == trips * (trips - 1) / 2);
}

constexpr auto add_one_and_sum = [](auto i, auto y, auto total) {
  y[i] += 1;
  total[0] += y[i];
};

// Returns what was tuned.
std::vector<Tuning> count_twice(const Config& config) {
  std::vector<int> y(5000);
  std::iota(y.begin(), y.end(), 0);
  std::vector<int> total{0};
  Runtime runtime(config);
  for (int launch = 0; launch < 2; ++launch) {
    runtime.parallel_for(y.size(), Kernel{"count up", add_one_and_sum}, inout(runtime.wrap(y)),
                         reduce(runtime.wrap(total), plus));
  }
  runtime.wait();
  CHECK(std::ranges::all_of(y, [expected = 2](int value) mutable { return value == expected++; }));
  CHECK(total[0] == 5000 * 4999 + 3 * 5000);
  return runtime.tunings();
}

TEST_CASE("tuning leaves the program's data alone, and its winner is kept", "[.][opencl]") {
  const TemporaryDirectory cache;
  std::vector<std::string> warnings;
  Config config{.devices = "opencl:0", .cache_dir = cache.path(), .tune = true, .tune_seconds = 1};
  config.on_warning = [&](const std::string& warning) { warnings.push_back(warning); };
  const std::vector<Tuning> tunings = count_twice(config);
  REQUIRE(tunings.size() == 1);
  CHECK(tunings[0].kernel == "count up");
  CHECK(tunings[0].seconds > 0);
  CHECK(tunings[0].seconds <= tunings[0].plain_seconds);
  CHECK(std::ranges::count(tunings[0].trials, "its results differ", &Tuning::Trial::verdict) == 0);

  config.tune = false;
  CHECK(count_twice(config).empty());
  CHECK(warnings.empty());
  std::ofstream(std::filesystem::directory_iterator(cache.path() / "tuned")->path()) << "damaged";
  count_twice(config);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], contains("is ignored"));
}

TEST_CASE("without room for scratch copies a kernel runs untuned", "[.][opencl]") {
  const std::vector<Tuning> tunings =
      count_twice({.devices = "opencl:0", .device_memory = 40'000, .cold = true, .tune = true});
  REQUIRE(tunings.size() == 1);
  CHECK_THAT(verdict_on(tunings[0], "plain"), contains("no room"));
}

}  // namespace
}  // namespace hetra::test
