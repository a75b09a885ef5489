// What the `hetra` command prints, writes and returns.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "tools/outputs.hpp"

namespace hetra::test {
namespace {

const std::string coordinate = "%%MatrixMarket matrix coordinate real general\n";
const std::string array = "%%MatrixMarket matrix array real general\n";
const std::string two_by_three = coordinate + "2 3 3\n1 1 2\n1 3 4\n2 2 -8\n";

// Empty files under the drivers' names hide any that are installed.
std::string without_drivers(const Folder& folder) {
  folder.write("libOpenCL.so.1", "");
  folder.write("libcuda.so.1", "");
  return "LD_LIBRARY_PATH=\"$PWD:$LD_LIBRARY_PATH\"";
}

TEST_CASE("spmv reports the product, as JSON or as a table") {
  const Folder folder;
  folder.write("a.mtx", two_by_three);
  const Json report = json_of(folder.hetra("spmv a.mtx --devices cpu --json --repeat 3"));
  CHECK(number(report, "rows") == 2);
  CHECK(number(report, "cols") == 3);
  CHECK(number(report, "entries") == 3);
  CHECK(near(number(report, "norm2"), std::hypot(2 + 4 * 1.25, 8 * 1.125)));
  CHECK(near(number(report, "gflops") * number(report, "seconds"), 2 * 3e-9));
  REQUIRE(report.at("devices").size() == 1);
  const Json& cpu = report.at("devices").front();
  CHECK(text(cpu, "kind") == "cpu");
  CHECK_FALSE(text(cpu, "name").empty());
  CHECK(number(cpu, "share") == 1);

  CHECK_THAT(folder.hetra("spmv a.mtx --devices cpu").out, contains("entries    3\n") &&
                                                               contains("norm2      11.40175425") &&
                                                               contains("100.0%"));
}

TEST_CASE("the shares are those asked for, and sum to 1") {
  const Folder folder;
  folder.write("empty.mtx", coordinate + "0 0 0\n");
  CHECK(total_share(json_of(folder.hetra("spmv empty.mtx --json"))) == 1);
  if (!with_opencl) return;

  const double norm =
      number(json_of(folder.hetra("spmv stencil27:12 --json --devices cpu")), "norm2");
  const std::string both = "spmv stencil27:12 --json --devices cpu,opencl:0 ";
  const Json fixed = json_of(folder.hetra(both + "--split static:0.3,0.7 --repeat 2"));
  const Json& opencl = fixed.at("devices").at(1);
  CHECK(text(opencl, "kind") == "opencl");
  CHECK(near(number(opencl, "share"), 0.7, 0.01));
  CHECK(number(opencl, "bytes_received") == 0);  // the warm-up brought all of it
  for (const Json& report : {fixed, json_of(folder.hetra(both + "--repeat 9"))}) {
    CHECK(near(total_share(report), 1));
    CHECK(near(number(report, "norm2"), norm));
  }
}

TEST_CASE("--vector is a column or a row, dense or sparse, real or complex") {
  const Folder folder;
  folder.write("a.mtx", two_by_three);
  const std::string real_product = array + "2 1\n14\n-16\n";
  const std::map<std::string, std::string> products{
      {array + "3 1\n1\n2\n3\n", real_product},
      {array + "1 3\n1\n2\n3\n", real_product},
      {coordinate + "3 1 2\n2 1 2\n1 1 7\n", real_product},
      {"%%MatrixMarket matrix array complex general\n3 1\n1 1\n2 0.5\n3 -1\n",
       "%%MatrixMarket matrix array complex general\n2 1\n14 -2\n-16 -4\n"}};
  for (const auto& [x, y] : products) {
    folder.write("x.mtx", x);
    for (const std::string precision : {"double", "float"}) {
      json_of(folder.hetra("spmv a.mtx --json --devices cpu --vector x.mtx --output y.mtx " +
                           ("--precision " + precision)));
      CHECK(folder.read("y.mtx") == y);
    }
  }
  folder.write("x.mtx", array + "2 1\n1\n2\n");
  check_failure(folder.hetra("spmv a.mtx --vector x.mtx"), 2,
                "x.mtx: it has 2 elements, but the matrix needs a vector of 3 elements");
}

TEST_CASE("a run that fails leaves the output file as it was") {
  const Folder folder;
  folder.write("y.mtx", "precious");
  folder.write("short.mtx", coordinate + "2 2 2\n1 1 1.000000\n");
  folder.write("huge.mtx", coordinate + "1 2 2\n1 1 1e308\n1 2 1e308\n");
  const auto names = folder.names();
  const std::string flags = " --devices cpu --output y.mtx";
  check_failure(folder.hetra("spmv short.mtx" + flags), 2, "short.mtx:");
  check_failure(folder.hetra("spmv huge.mtx" + flags), 1, "row 1 of the product is not finite");
  // The limit stops the write part of the way through, as a full disk does.
  check_failure(folder.hetra("spmv stencil5:50" + flags, "trap '' XFSZ; ulimit -f 4;"), 2,
                "cannot write y.mtx: File too large");
  check_failure(folder.hetra("spmv stencil5:5 --output absent/y.mtx"), 2, "absent/y.mtx");
  CHECK(folder.read("y.mtx") == "precious");
  CHECK(folder.names() == names);
}

TEST_CASE("bad usage or input exits 2, and says what is wrong or valid") {
  const Folder folder;
  folder.write("comma.mtx", coordinate + "1 1 1\n1 1 1,5\n");
  folder.write("vast.mtx", coordinate + "9 9 4000000000000\n1 1 1\n");
  const std::map<std::string, std::string> messages{
      {"", "The commands are info, spmv"},
      {"spvm a.mtx", "The commands are info, spmv"},
      {"spmv", "MATRIX is required"},
      {"spmv absent.mtx", "absent.mtx"},
      {"spmv comma.mtx", "comma.mtx:3: the value \"1,5\""},
      {"spmv vast.mtx", "vast.mtx:2: "},
      {"spmv stencil7:10", "stencil27"},
      {"spmv stencil5:1x", "1x"},
      {"spmv stencil5:4 --device cpu", "--devices"},
      {"spmv stencil5:4 --devices gpu", "opencl"},
      {"spmv stencil5:4 --devices cpu:3", "is absent"},
      {"spmv stencil5:4 --split statik", "static"},
      {"spmv stencil5:4 --devices cpu --split static:0.5,0.5", "static:0.5,0.5"},
      {"spmv stencil5:4 --cpus 1.5", "--cpus: '1.5' is not a whole number"},
      {"spmv stencil5:4 --device-memory 64Q", "64M"},
      {"spmv stencil5:4 --precision half", "float"},
      {"spmv stencil5:4 --repeat 0", "--repeat"},
      {"spmv stencil5:4 --repeat 2x", "--repeat"},
      {"info >/dev/full", "standard output"}};
  for (const auto& each : messages) {
    INFO(each.first);
    check_failure(folder.hetra(each.first), 2, each.second);
  }
  check_failure(folder.hetra("info", "HETRA_DEVICE=cpu"), 2, "HETRA_DEVICES");
}

TEST_CASE("a flag overrides its variable") {
  const Folder folder;
  check_failure(folder.hetra("info", "HETRA_DEVICES=cpu:3"), 2, "is absent");
  const Json report = json_of(folder.hetra("info --json --devices cpu", "HETRA_DEVICES=cpu:3"));
  CHECK(report.at("devices").size() == 1);
}

TEST_CASE("help lists the commands and their flags") {
  const Folder folder;
  CHECK_THAT(folder.hetra("--help").out, contains("info") && contains("spmv"));
  const Ran ran = folder.hetra("spmv --help");
  CHECK(ran.status == 0);
  CHECK_THAT(ran.out, contains("--vector") && contains("--devices") && contains("stencil27:N"));
}

TEST_CASE("without drivers the command runs, and says why each kind of device is absent") {
  const Folder folder;
  const std::string hidden = without_drivers(folder);
  const Json report = json_of(folder.hetra("info --json", hidden));
  REQUIRE(report.at("devices").size() == 1);
  CHECK(text(report.at("devices").front(), "kind") == "cpu");
  CHECK_FALSE(report.at("policies").empty());

  const std::map<std::string, std::string> reasons{
      {"opencl", with_opencl ? "libOpenCL.so.1" : "this build"},
      {"cuda", with_cuda ? "libcuda.so.1" : "this build"}};
  REQUIRE(report.at("absent").size() == reasons.size());
  for (const Json& absent : report.at("absent")) {
    const std::string kind = text(absent, "kind");
    CHECK_THAT(text(absent, "reason"), contains(reasons.at(kind)));
    CHECK_THAT(folder.hetra("info", hidden).out, contains(text(absent, "reason")));
    check_failure(folder.hetra("spmv stencil5:4 --devices cpu," + kind, hidden), 2,
                  "the device " + kind + " is absent: " + text(absent, "reason"));
  }
  CHECK(number(json_of(folder.hetra("spmv stencil5:4 --json", hidden)), "entries") == 64);
}

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, '\t');) cells.push_back(cell);
  return cells;
}

void check_public_matrices(const std::vector<std::string>& settings) {
  const char* samples = std::getenv("HETRA_TEST_MATRICES");
  if (samples == nullptr || *samples == '\0') std::exit(77);
  const Folder folder;
  const std::filesystem::path home = std::filesystem::absolute(samples);
  std::ifstream table(home / "expected.tsv");
  std::string line;
  REQUIRE(std::getline(table, line));
  const std::vector<std::string> headings = cells_of(line);
  while (std::getline(table, line)) {
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; const std::string& cell : cells_of(line)) row[headings.at(i++)] = cell;
    const std::string command = fmt::format("spmv '{}' --json ", (home / row["file"]).string());
    if (row["norm2"] == "refused") {
      check_failure(folder.hetra(command), 2, row["file"] + ":");
      continue;
    }
    for (const std::string& setting : settings) {
      INFO(command + setting);
      const Json report = json_of(folder.hetra(command + setting));
      for (const char* key : {"rows", "cols", "entries"}) {
        CHECK(number(report, key) == std::stod(row[key]));
      }
      CHECK(near(number(report, "norm2"), std::stod(row["norm2"])));
      CHECK(near(total_share(report), 1));
    }
  }
}

TEST_CASE("public matrices give their expected products at any split", "[.][samples]") {
  std::vector<std::string> settings{"--devices cpu"};
  if (with_opencl) {
    for (const char* split : {"static:0.5,0.5", "static:0,1", "static:0.87,0.13", "auto"}) {
      settings.push_back(fmt::format("--devices cpu,opencl:0 --split {} --repeat 2", split));
    }
  }
  check_public_matrices(settings);
}

TEST_CASE("public matrices give their expected products on CUDA", "[.][cuda_double_samples]") {
  check_public_matrices({"--devices cpu,cuda", "--devices cpu,cuda --split static:1,2,3"});
}

}  // namespace
}  // namespace hetra::test
