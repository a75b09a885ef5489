#include <hetra/roofline.hpp>
#include <hetra/runtime.hpp>

#include <cmath>
#include <fstream>

#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

bool is_within_a_tenth(double measured, double actual) {
  return std::abs(measured / actual - 1) < 0.1;
}

TEST_CASE("the probes find the rates that a platform states") {
  const Runtime runtime({.simulate = "workstation"});
  const std::vector<Roofline> roofs = rooflines(runtime);
  const double stated[][3]{{640e9, 80e9, 0}, {5000e9, 900e9, 24e9}, {600e9, 450e9, 12e9}};
  REQUIRE(roofs.size() == std::size(stated));
  for (std::size_t i = 0; i < roofs.size(); ++i) {
    INFO(roofs[i].device.id());
    CHECK(is_within_a_tenth(roofs[i].flops, stated[i][0]));
    CHECK(is_within_a_tenth(roofs[i].single_flops, 2 * stated[i][0]));
    CHECK(is_within_a_tenth(roofs[i].bytes, stated[i][1]));
    CHECK(is_within_a_tenth(roofs[i].link_bytes + 1, stated[i][2] + 1));
  }
}

TEST_CASE("a roofline is measured once, and again if asked or if its file is damaged") {
  const TemporaryDirectory cache;
  std::vector<std::string> warnings;
  const Runtime runtime({.devices = "cpu",
                         .cache_dir = cache.path(),
                         .on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  const double measured = rooflines(runtime).at(0).flops;
  CHECK(measured > 0);
  CHECK(rooflines(runtime).at(0).flops == measured);

  const std::filesystem::path file =
      *std::filesystem::directory_iterator(cache.path() / "rooflines");
  std::ofstream(file)
      << R"({"flops":5,"single_flops":6,"bytes":7,"link_bytes":0,"task_seconds":1})";
  CHECK(rooflines(runtime).at(0).bytes == 7);
  CHECK(rooflines(runtime, RooflineSource::measurement).at(0).bytes > 1e6);
  CHECK(warnings.empty());

  for (const char* damaged : {"", R"({"flops":)", "[1]", R"({"flops":-1})"}) {
    warnings.clear();
    std::ofstream(file) << damaged;
    CHECK(rooflines(runtime).at(0).bytes > 1e6);
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings.front(), contains("is damaged"));
  }
}

}  // namespace
}  // namespace hetra::test
