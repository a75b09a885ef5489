// The benchmark kernels: their results, their checks, their data and their refusals.
#include <hetra/kernels/problem.hpp>
#include <hetra/runtime.hpp>

#include <cmath>
#include <limits>

#include "support/catch.hpp"

namespace hetra::test {
namespace {

using kernels::make_problem;
using kernels::Options;
using kernels::ProblemInfo;

const Config one_core{.devices = "cpu", .cpus = 1, .cold = true};

Options sized(const ProblemInfo& info, Index size, bool wrapped = false) {
  return {size, info.is_graph() ? std::optional<Index>(11) : std::nullopt, wrapped};
}

double checked_sum(const kernels::Problem& problem) {
  const std::vector<double> result = problem.result();
  CHECK_NOTHROW(problem.check(result));
  return kernels::checksum(result);
}

// Each result passes its check, and has the checksum that one core gives in one repetition.
void check_problems_on(const Config& config) {
  Runtime runtime(config);
  Runtime plain(one_core);
  for (const ProblemInfo& info : kernels::problems()) {
    for (const Index size : {1, 2, 3, 13, 67}) {
      const auto reference = make_problem(plain, info.name, sized(info, size));
      reference->repeat();
      const double expected = checked_sum(*reference);
      CHECK((expected > 0 || (info.name == "nbody" && size == 1)));  // nothing pulls a lone body
      for (const bool wrapped : {false, true}) {
        CAPTURE(config.simulate, config.split, info.name, size, wrapped);
        const auto problem = make_problem(runtime, info.name, sized(info, size, wrapped));
        for (int repetition = 0; repetition < 2; ++repetition) {
          problem->repeat();
          runtime.wait();
          CHECK(std::abs(checked_sum(*problem) - expected) <= 1e-12 * expected);
        }
      }
    }
  }
}

TEST_CASE("every problem is right on the CPU") {
  check_problems_on({.devices = "cpu", .cold = true});
}

TEST_CASE("every problem is right on the CPU and OpenCL together", "[opencl]") {
  check_problems_on({.devices = "cpu,opencl:0", .split = "static:0.4,0.6", .cold = true});
}

TEST_CASE("every problem is right on simulated platforms") {
  check_problems_on({.split = "dynamic", .cold = true, .simulate = "laptop"});
  check_problems_on({.cold = true, .simulate = "workstation"});
  check_problems_on({.split = "static:1,1,1,1,1", .cold = true, .simulate = "node"});
}

TEST_CASE("every problem keeps to what it declares") {
  Runtime runtime({.devices = "cpu", .cold = true, .check = true});
  for (const ProblemInfo& info : kernels::problems()) {
    CAPTURE(info.name);
    const auto problem = make_problem(runtime, info.name, sized(info, 23));
    // These stop within a repetition of several launches, where the check holds too.
    for (int launch = 0; launch < 3; ++launch) problem->launch();
    CHECK_NOTHROW(runtime.wait());
    CHECK(checked_sum(*problem) > 0);
  }
}

TEST_CASE("a check finds one element that is slightly wrong") {
  Runtime runtime(one_core);
  for (const ProblemInfo& info : kernels::problems()) {
    CAPTURE(info.name);
    const auto problem = make_problem(runtime, info.name, sized(info, 31));
    problem->repeat();
    const std::vector<double> right = problem->result();
    for (const std::size_t at : {std::size_t{0}, right.size() / 2, right.size() - 1}) {
      for (const double error : {1e-8, std::numeric_limits<double>::quiet_NaN()}) {
        std::vector<double> wrong = right;
        wrong[at] += error;
        CHECK_THROWS_WITH(problem->check(wrong), contains("element " + std::to_string(at) + " "));
        CHECK(kernels::checksum(wrong) != kernels::checksum(right));
      }
    }
    CHECK_THROWS_AS(problem->check(std::span(right).subspan(1)), Error);
  }
}

TEST_CASE("owned data stays on a device, and wrapped data moves at every wait") {
  constexpr Index size = 1000;
  for (const bool wrapped : {false, true}) {
    Runtime runtime({.split = "static:0,1", .cold = true, .simulate = "laptop"});
    const auto problem = make_problem(runtime, "saxpy", {.size = size, .wrapped = wrapped});
    CHECK(runtime.usage()[1].chunks == 0);
    for (int launch = 0; launch < 3; ++launch) {
      problem->launch();
      runtime.wait();
    }
    CHECK(runtime.usage()[1].bytes_received == sizeof(double) * size * (wrapped ? 6 : 2));
    CHECK(runtime.usage()[1].bytes_sent == sizeof(double) * size * (wrapped ? 3 : 0));
  }
}

TEST_CASE("mandelbrot declares an even cost, but its upper half takes longer") {
  const auto seconds_of_gpu = [](const std::string& devices) {
    Runtime runtime({.devices = devices,
                     .split = "static:1,1",
                     .cold = true,
                     .simulate = "laptop",
                     .dry_run = true});
    const auto problem = make_problem(runtime, "mandelbrot", {.size = 400});
    const double start = runtime.seconds();
    problem->launch();
    runtime.wait();
    const auto usage = runtime.usage();
    CHECK(std::abs(usage[0].work / usage[1].work - 1) < 1e-9);
    return usage[devices.starts_with("cpu") ? 1 : 0].last_end - start;
  };
  CHECK(seconds_of_gpu("cuda,cpu") > 3 * seconds_of_gpu("cpu,cuda"));
}

TEST_CASE("a dry run plans for more data than the machine has") {
  Runtime runtime({.devices = "cpu", .cold = true, .simulate = "node", .dry_run = true});
  for (const bool wrapped : {false, true}) {
    const auto terabytes = make_problem(runtime, "jacobi", {.size = 400'000, .wrapped = wrapped});
    const double start = runtime.seconds();
    terabytes->launch();
    runtime.wait();
    CHECK(std::abs((runtime.seconds() - start) * 400e9 / terabytes->launch_cost().bytes - 1) < 0.1);
  }
}

TEST_CASE("a bad name, size or block is refused") {
  Runtime runtime(one_core);
  Runtime dry({.simulate = "laptop", .dry_run = true});
  const auto refusal = [&](std::string_view name, const Options& options) -> std::string {
    try {
      make_problem(runtime, name, options);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "accepted";
  };
  for (const ProblemInfo& info : kernels::problems()) {
    CHECK_THAT(refusal("nobody", {}), contains(std::string(info.name)));
    CHECK_THAT(refusal(info.name, {.size = 0}), contains("size 0 is not positive"));
    CHECK_THAT(refusal(info.name, {.size = -7}), contains("size -7 is not positive"));
    CHECK_THAT(refusal(info.name, {.size = Index{1} << 40}), contains("of memory"));
    CHECK_THROWS_WITH(make_problem(dry, info.name, {.size = std::numeric_limits<Index>::max()}),
                      contains("of memory"));
    CHECK_THAT(refusal(info.name, {.block = 0}), contains("block"));
  }
  CHECK_THAT(refusal("cholesky", {.size = 1000, .block = 1}), contains("block of at least 4"));
}

}  // namespace
}  // namespace hetra::test
