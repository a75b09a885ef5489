// The choice of blocks and the shape of the graphs, on virtual clocks.
#include "apps/dense/arrays.hpp"
#include "runs/dense.hpp"
#include "runs/dense_sweep.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using dense::Routine;
using dense_runs::Run;
using dense_runs::Source;

constexpr Routine all_routines[]{Routine::cholesky, Routine::lu, Routine::qr, Routine::invert};

TEST_CASE("the model's block is near the best, and needs no factorisation") {
  const Source a("random:2048", false);
  for (const Routine routine : all_routines) {
    INFO("routine " << static_cast<int>(routine));
    Runtime runtime({.simulate = "workstation", .dry_run = true});
    const dense::Problem problem{routine, a.rows(), a.cols()};
    const dense::Blocks blocks = dense::Solver(runtime).blocks_for(problem);
    CHECK(runtime.seconds() == 0);

    Run<double> run(runtime, routine, a, nullptr);
    const auto sweep = dense_runs::sweep_blocks(
        runtime, problem, 1, [&](const dense::Solver& solver) { return run.repeat(solver); });
    CHECK(sweep.chosen().prediction.blocks == blocks);
    CHECK(sweep.share_of_best() > 0.85);
  }
}

TEST_CASE("blocks that are given are kept, as far as the matrix allows") {
  Runtime runtime({.simulate = "laptop"});
  const dense::Solver solver(runtime, {100, 7});
  CHECK(solver.blocks_for({Routine::lu, 3000, 3000}) == dense::Blocks{100, 7});
  CHECK(solver.blocks_for({Routine::qr, 3000, 5}) == dense::Blocks{5, 5});
  CHECK(solver.with({0, 3}).blocks_for({Routine::lu, 3000, 3000}).inner == 3);
  CHECK(solver.with({100, 0}).blocks_for({Routine::lu, 3000, 3000}).inner > 0);
}

TEST_CASE("a matrix of several times a device's budget is factorised on it") {
  constexpr std::size_t budget = 400 << 10;
  Source a("spd:500", false);
  for (const Routine routine : all_routines) {
    INFO("routine " << static_cast<int>(routine));
    Runtime runtime({.devices = "cuda:0", .device_memory = budget, .simulate = "workstation"});
    const dense::Solver solver(runtime);
    Run<double> run(runtime, routine, a, nullptr);
    run.repeat(solver);
    CHECK(run.residual() < dense_runs::largest_residual);
    const DeviceUsage gpu = runtime.usage().at(0);
    CHECK(gpu.peak_memory <= budget);
    CHECK(gpu.work > dense::Problem{routine, a.rows(), a.cols()}.flops() * 0.9);
  }
}

TEST_CASE("a solve starts before its factorisation has ended") {
  Runtime runtime({.devices = "cpu", .simulate = "workstation", .dry_run = true});
  const dense::Solver solver(runtime, {128, 8});
  Array<double> a(1024, 1024);
  Array<double> b(1024, 128);
  const auto seconds_of = [&](const auto& factorise, bool waits_between) {
    const double start = runtime.seconds();
    const auto factors = factorise(a.in(solver));
    if (waits_between) runtime.wait();
    factors.solve(b.in(solver));
    runtime.wait();
    return runtime.seconds() - start;
  };
  const auto cholesky = [&](const auto& matrix) { return solver.cholesky(matrix); };
  const auto qr = [&](const auto& matrix) { return solver.qr(matrix); };
  CHECK(seconds_of(cholesky, false) < 0.9 * seconds_of(cholesky, true));
  CHECK(seconds_of(qr, false) < 0.9 * seconds_of(qr, true));
}

}  // namespace
}  // namespace hetra::test
