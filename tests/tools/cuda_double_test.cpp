// The commands on the CUDA double give what they give on the CPU.
#include <fmt/core.h>

#include "tools/outputs.hpp"

namespace hetra::test {
namespace {

// Without these, work as small as a test's would stay on the CPU.
constexpr const char* on_every_device = "--devices cpu,cuda --split static:1,1,1 --shuffle 1";

Json report_of(const std::string& command, const std::string& devices) {
  return json_of(Folder().hetra(fmt::format("{} --json {}", command, devices)));
}

TEST_CASE("the double's devices say what they are", "[.][cuda_double]") {
  const Ran ran = Folder().hetra("info --devices cuda");
  CHECK_THAT(ran.out, contains("cuda:1") && contains("CUDA test double"));
}

TEST_CASE("each command gives the CPU's result on the double", "[.][cuda_double]") {
  const auto [command, key] = GENERATE(table<std::string, const char*>({
      {"spmv rmat:10", "norm2"},
      {"cg stencil5:20", "iterations"},
      {"bfs rmat:10", "reached"},
  }));
  CAPTURE(command);
  const Json report = report_of(command, on_every_device);
  CHECK(near(number(report, key), number(report_of(command, "--devices cpu"), key)));
  CHECK(number(report["devices"][2], "share") > 0);
}

// These fail by themselves if their result is wrong.
TEST_CASE("each command that checks itself passes on the double", "[.][cuda_double]") {
  const std::string command = GENERATE(
      "cholesky spd:200", "lu random:200", "qr random:200", "invert random:200",
      "kernel saxpy --size 5000", "kernel jacobi --size 200", "kernel transpose --size 200",
      "kernel matmul --size 200", "kernel matvec --size 300", "kernel histogram --size 5000",
      "kernel nbody --size 300", "kernel mandelbrot --size 64", "kernel perlin --size 64");
  CAPTURE(command);
  CHECK(number(report_of(command, "--devices cuda:1")["devices"][0], "share") > 0.5);
}

}  // namespace
}  // namespace hetra::test
