// gpu_dense N [ROUTINE...]: the dense routines on the first GPU, alone and with the CPU, beside
// cuSOLVER. The matrix starts and ends in pageable host memory.
#include "runs/dense.hpp"
#include "../dense_routines.hpp"
#include "cusolver_routines.hpp"

namespace hetra::bench {
namespace {

bool compare_with_cusolver(const DenseRoutine& routine, int n) {
  const dense_runs::Source a = routine.matrix(n);
  const double gflop = 1e-9 * routine.problem(n).flops();
  CusolverRoutines::Times vendor;
  {
    CusolverRoutines cusolver(n);
    std::vector<double> matrix(std::size_t(n) * n);
    for (int run = 0; run < 2; ++run) {
      a.fill(std::span(matrix));
      vendor = cusolver.run(routine.routine, matrix);
    }
  }
  fmt::print("{:9}{:7}  {:12}{:7}{:10.0f}  ({:.0f} without its copies)\n", routine.name, n,
             "cuSOLVER", "", gflop / vendor.with_copies, gflop / vendor.computing);

  bool is_right = true;
  for (const char* devices : {"cuda:0", "cpu,cuda:0"}) {
    Config config = Config::from_environment();
    config.devices = devices;
    Runtime runtime(config);
    const dense::Solver solver(runtime);
    dense_runs::Run<double> run(runtime, routine.routine, a, nullptr);
    run.repeat(solver);
    const double time = run.repeat(solver).seconds;
    const double residual = run.residual();
    is_right = is_right && residual <= dense_runs::largest_residual;
    fmt::print("{:9}{:7}  {:12}{:7}{:10.0f}{:13.2f}{:10.2g}\n", routine.name, n, devices,
               solver.blocks_for(routine.problem(n)).outer, gflop / time, vendor.with_copies / time,
               residual);
    if (n == 16'384 && devices == std::string_view("cuda:0")) {
      print_target(fmt::format("{} of order {} / cuSOLVER", routine.name, n),
                   vendor.with_copies / time, 0.9);
    }
  }
  return is_right;
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  using namespace hetra::bench;
  if (argc < 2) {
    fmt::print(stderr, "Usage: gpu_dense N [ROUTINE...]\n");
    return 2;
  }
  const std::vector<std::string> names(argv + 2, argv + argc);
  return run_on_gpu([&] {
    fmt::print("{:9}{:>7}  {:12}{:>7}{:>10}{:>13}{:>10}\n", "routine", "n", "run by", "block",
               "GFLOP/s", "vs cuSOLVER", "residual");
    return 0 == std::ranges::count(dense_routines, false, [&](const DenseRoutine& routine) {
             const bool is_asked = names.empty() || std::ranges::count(names, routine.name) > 0;
             return !is_asked || compare_with_cusolver(routine, std::stoi(argv[1]));
           });
  });
}
