// hetra cholesky, lu, qr, invert and roofline.
#include <fmt/core.h>

#include <cstdlib>
#include <sstream>
#include <vector>

#include "tools/outputs.hpp"

namespace hetra::test {
namespace {

const std::vector<std::string> dense_commands{"cholesky", "lu", "qr", "invert"};

std::string array_file(int rows, int cols, const std::string& values) {
  return fmt::format("%%MatrixMarket matrix array real general\n{} {}\n{}\n", rows, cols, values);
}

void check_array(const std::string& file, const std::vector<double>& sizes_and_values) {
  INFO(file);
  std::istringstream stream(file.substr(file.find('\n')));
  for (const double expected : sizes_and_values) {
    double value = NAN;
    stream >> value;
    CHECK(std::abs(value - expected) < 1e-5);
  }
  CHECK((stream >> std::ws).eof());
}

TEST_CASE("each dense command reports its block, residual and rate") {
  const Folder folder;
  for (const std::string& command : dense_commands) {
    INFO(command);
    const Json report = json_of(folder.hetra(command + " spd:150 --json --block 32,4 --repeat 2"));
    CHECK(number(report, "block") == 32);
    CHECK(number(report, "inner_block") == 4);
    CHECK(number(report, "residual") > 0);
    CHECK(number(report, "residual") < 30);
    CHECK(number(report, "gflops") > 0);
    CHECK(near(total_share(report), 1));
    for (const char* size : {"0 0\n", "1 1\n4\n"}) {
      folder.write("a.mtx", std::string("%%MatrixMarket matrix array real general\n") + size);
      CHECK(number(json_of(folder.hetra(command + " a.mtx --json")), "residual") == 0);
    }
  }
}

TEST_CASE("--output holds the factors, the inverse, or the solutions") {
  const Folder folder;
  folder.write("a.mtx", array_file(2, 2, "4\n6\n6\n10"));
  folder.write("b.mtx", array_file(2, 2, "16\n26\n4\n6"));
  for (const std::string precision : {"double", "float"}) {
    const auto output_of = [&](const std::string& arguments) {
      json_of(folder.hetra(
          fmt::format("{} --json --output x.mtx --precision {}", arguments, precision)));
      return folder.read("x.mtx");
    };
    check_array(output_of("cholesky a.mtx"), {2, 2, 2, 3, 0, 1});
    check_array(output_of("invert a.mtx"), {2, 2, 2.5, -1.5, -1.5, 1});
    check_array(output_of("lu a.mtx --pivots p.mtx"), {2, 2, 6, 2.0 / 3, 10, -2.0 / 3});
    check_array(folder.read("p.mtx"), {2, 1, 2, 2});
    for (const std::string& command : dense_commands) {
      check_array(output_of(command + " a.mtx --rhs b.mtx"), {2, 2, 1, 2, 1, 0});
    }
  }
  // The line that fits (0, 1), (1, 2) and (2, 6) best.
  folder.write("tall.mtx", array_file(3, 2, "1\n1\n1\n0\n1\n2"));
  folder.write("y.mtx", array_file(1, 3, "1\n2\n6"));
  json_of(folder.hetra("qr tall.mtx --rhs y.mtx --json --output x.mtx"));
  check_array(folder.read("x.mtx"), {2, 1, 0.5, 2.5});
}

TEST_CASE("a breakdown exits 1, names the column, and leaves the output as it was") {
  const Folder folder;
  folder.write("x.mtx", "earlier");
  const auto check_column = [&](const std::string& command, const std::string& values, int column) {
    INFO(command << ' ' << values);
    folder.write("a.mtx", array_file(3, 3, values));
    check_failure(folder.hetra(command + " a.mtx --block 2 --output x.mtx"), 1,
                  fmt::format("column {}", column));
  };
  check_column("cholesky", "1\n0\n0\n0\n1\n2\n0\n2\n1", 3);
  folder.write("b.mtx", array_file(3, 1, "1\n1\n1"));
  for (const char* command : {"lu", "invert", "qr --rhs b.mtx"}) {
    check_column(command, "1\n2\n4\n2\n4\n8\n1\n0\n0", 2);
    // Rounding leaves this one a pivot.
    check_column(command, "0.1\n0.4\n0.7\n0.2\n0.5\n0.8\n0.3\n0.6\n0.9", 3);
  }
  for (const std::string& command : dense_commands) {
    check_column(command, "1\n0\n0\n0\nnan\n0\n0\n0\n1", 2);
  }
  CHECK(folder.read("x.mtx") == "earlier");
}

TEST_CASE("a factorisation whose residual is too large fails") {
  // Partial pivoting doubles the last column at every step.
  constexpr int n = 70;
  std::string values;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      values += fmt::format("{}\n", j == n - 1 ? 1 + i / 99.0 : i == j ? 1 : i > j ? -1 : 0);
    }
  }
  const Folder folder;
  folder.write("a.mtx", array_file(n, n, values));
  check_failure(folder.hetra("lu a.mtx"), 1, "the scaled residual is");
  json_of(folder.hetra("qr a.mtx --json"));
}

TEST_CASE("a matrix that a routine cannot take exits 2 with the cause") {
  const Folder folder;
  folder.write("wide.mtx", array_file(1, 2, "1\n2"));
  folder.write("skew.mtx", array_file(2, 2, "4\n1\n1.001\n4"));
  folder.write("rounded.mtx", array_file(2, 2, "4\n1\n1.0000000000000002\n4"));
  folder.write("complex.mtx", "%%MatrixMarket matrix array complex general\n1 1\n1 2\n");
  folder.write("huge.mtx", "%%MatrixMarket matrix coordinate real general\n3000000 3000000 0\n");
  for (const std::string& command : dense_commands) {
    if (command != "qr") check_failure(folder.hetra(command + " wide.mtx"), 2, "1 x 2, not square");
    check_failure(folder.hetra(command + " complex.mtx"), 2, "complex");
    check_failure(folder.hetra(command + " huge.mtx"), 2, "too large to hold densely");
    check_failure(folder.hetra(command + " spd:3 --rhs skew.mtx"), 2, "need 3 rows");
  }
  check_failure(folder.hetra("cholesky skew.mtx"), 2, "not symmetric");
  // Only the lower triangle counts.
  folder.write("exact.mtx", array_file(2, 2, "4\n1\n1\n4"));
  json_of(folder.hetra("cholesky rounded.mtx --json --output rounded.factor"));
  json_of(folder.hetra("cholesky exact.mtx --json --output exact.factor"));
  CHECK(folder.read("rounded.factor") == folder.read("exact.factor"));
  for (const std::string block : {"0", "-4", "big", "8,", "8,0", "8x", "99999999999999999999"}) {
    check_failure(folder.hetra("lu spd:3 --block=" + block), 2, "--block: '" + block);
  }
  check_failure(folder.hetra("lu spd:3 --plot p.svg"), 2, "--plot needs --block sweep");
}

TEST_CASE("a sweep prints and plots the predicted beside the measured rate") {
  const Folder folder;
  const Json report = json_of(
      folder.hetra("lu random:512 --block sweep --plot p.svg --json --simulate laptop --dry-run"));
  REQUIRE(report.at("sweep").size() > 4);
  double best = 0;
  double chosen = 0;
  for (const Json& size : report.at("sweep")) {
    CHECK(number(size, "predicted_gflops") > 0);
    best = std::max(best, number(size, "gflops"));
    if (number(size, "block") == number(report, "block")) chosen = number(size, "gflops");
  }
  CHECK(near(number(report, "share_of_best"), chosen / best));
  CHECK_THAT(folder.read("p.svg"),
             contains("<svg") && contains("predicted") && contains("simulated on laptop"));

  folder.write("<a&b>.mtx", array_file(1, 1, "2"));
  json_of(folder.hetra("lu '<a&b>.mtx' --block sweep --plot p.svg --json --simulate laptop"));
  CHECK_THAT(folder.read("p.svg"), contains("&lt;a&amp;b&gt;.mtx"));
}

TEST_CASE("roofline lists and draws each device") {
  const Folder folder;
  const Json report = json_of(folder.hetra("roofline --json --simulate laptop --plot r.svg"));
  REQUIRE(report.at("devices").size() == 2);
  CHECK(near(number(report.at("devices").back(), "gflops"), 150, 0.1));
  CHECK(near(number(report.at("devices").back(), "gb_per_s"), 200, 0.1));
  CHECK_THAT(folder.read("r.svg"), contains("<svg") && contains("cuda:0") && contains("simulated"));
}

TEST_CASE("public matrices are factorised, or refused for the right cause", "[.][samples]") {
  const char* samples = std::getenv("HETRA_TEST_MATRICES");
  if (samples == nullptr || *samples == '\0') std::exit(77);
  const Folder folder;
  const auto run = [&](const std::string& command, const char* name, const char* more = "") {
    const auto path = std::filesystem::absolute(samples) / (std::string(name) + ".mtx");
    return folder.hetra(fmt::format("{} '{}' --json {}", command, path.string(), more));
  };
  for (const char* setting :
       {"--devices cpu", "--simulate workstation --device-memory 2M --block 48 --shuffle 1"}) {
    for (const char* name : {"bcsstk03", "nos4", "1138_bus", "hilbert_real_symmetric_array_10"}) {
      INFO(name << ' ' << setting);
      for (const std::string& command : dense_commands) json_of(run(command, name, setting));
    }
    for (const char* name : {"west0067", "west0479", "orsirr_1", "random_real_general_array_100"}) {
      INFO(name << ' ' << setting);
      for (const char* command : {"lu", "qr", "invert"}) json_of(run(command, name, setting));
    }
  }
  for (const char* name : {"bcsstk14", "bcsstk16"}) json_of(run("cholesky", name));
  for (const char* name : {"adder_dcop_05", "ani4", "plskz362"}) json_of(run("lu", name));
  for (const char* name : {"lp_afiro", "zenios"}) json_of(run("qr", name));
  check_failure(run("cholesky", "zenios"), 1, "not positive definite: column 1 ");
  check_failure(run("lu", "zenios"), 1, "singular: column 1 ");
  check_failure(run("invert", "edge_zero_nnz"), 1, "singular: column 1 ");
  check_failure(run("cholesky", "west0067"), 2, "not symmetric");
  check_failure(run("lu", "lp_afiro"), 2, "not square");
  check_failure(run("cholesky", "mhd1280b"), 2, "complex");
}

}  // namespace
}  // namespace hetra::test
