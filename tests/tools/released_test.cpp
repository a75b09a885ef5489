// Files that earlier releases stored open whole.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "tools/command.hpp"

namespace hetra::test {
namespace {

nlohmann::json report_on_release_1_0(const std::string& arguments) {
  const Folder folder;
  std::filesystem::copy(HETRA_RELEASED_FILES "/1.0", folder.path(),
                        std::filesystem::copy_options::recursive);
  const Ran ran = folder.hetra(arguments + " --json");
  INFO(ran.err);
  REQUIRE(ran.status == 0);
  return nlohmann::json::parse(ran.out);
}

TEST_CASE("a checkpoint of release 1.0 restarts to that release's result") {
  const auto report = report_on_release_1_0("amr vortex.inputs amr.restart=chk00010 --devices cpu");
  CHECK(report["steps"] == 20);
  CHECK(report["cell_updates"] == 84'224);
  CHECK(std::abs(report["time"].get<double>() - 0.4819451651193959) < 1e-13);
  CHECK(std::abs(report["centroid_x"].get<double>() - 0.7251662595351779) < 1e-13);
}

TEST_CASE("a trace of release 1.0 opens") {
  const auto report = report_on_release_1_0("trace summary trace.json.gz");
  CHECK(report["tasks"] == 194);
  CHECK(std::abs(report["makespan"].get<double>() - 2.933548427) < 1e-9);
}

TEST_CASE("the models and a platform of release 1.0 open") {
  CHECK(report_on_release_1_0("models --cache-dir cache")["models"].size() == 4);
  CHECK(report_on_release_1_0("info --simulate platform.json")["devices"].size() == 3);
}

#if HETRA_TEST_OPENCL  // with one device, no model is stored
TEST_CASE("a kernel finds the models that release 1.0 stored for it") {
  const Folder folder;
  REQUIRE(
      folder
          .hetra(
              "kernel mandelbrot --size 400 --devices cpu,opencl --split static --cache-dir cache")
          .status == 0);
  CHECK(std::filesystem::exists(folder.path() / "cache/models/61a703df153d2910.json"));
}
#endif

}  // namespace
}  // namespace hetra::test
