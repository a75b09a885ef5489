// solvers [--peer=COMMAND]...: CG with AMG on the seven-point Poisson problem, to 1e-8.
//
// The shell runs a peer with the grid's side as its last argument. It has to solve for the same b,
// and print the seconds of its set-up and solve, and then its iterations.
#include <hetra/runtime.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/solvers.hpp>

#include <cstdio>
#include <sstream>

#include "race.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

struct Timing {
  double setup = 0;
  double solve = 0;
  Index iterations = 0;
};

// The set-up includes inspecting the matrix.
Timing solve_poisson(const sparse::Csr<double>& csr) {
  std::vector<double> b(csr.rows);
  for (Index row = 0; row < csr.rows; ++row) {
    for (Index at = csr.starts[row]; at < csr.starts[row + 1]; ++at)
      b[row] += csr.values[at] * (1 + csr.columns[at] % 7 / 8.0);
  }
  Runtime runtime({.devices = "cpu"});
  const double start = runtime.seconds();
  const sparse::SparseMatrix a(runtime, csr);
  const sparse::ConjugateGradient solver(a, sparse::Amg(a));
  const double middle = runtime.seconds();
  const sparse::Convergence result =
      solver.solve(runtime.wrap(std::as_const(b)), runtime.buffer<double>(csr.rows));
  if (!result.converged) throw Error(result.cause);
  return {middle - start, runtime.seconds() - middle, result.iterations};
}

Timing run_peer(const std::string& command, int side) {
  const std::unique_ptr<FILE, int (*)(FILE*)> output(
      popen(fmt::format("{} {}", command, side).c_str(), "r"), pclose);
  std::array<char, 256> line{};
  Timing timing;
  if (!output || std::fgets(line.data(), line.size(), output.get()) == nullptr ||
      !(std::istringstream(line.data()) >> timing.solve >> timing.iterations))
    throw Error(command + " printed no time and iterations");
  return timing;
}

sparse::Csr<double> poisson(int side) {
  return std::get<0>(sparse::load_matrix(fmt::format("poisson:{}", side)));
}

void race_solvers(const std::vector<std::string>& arguments, Verdicts& verdicts) {
  fmt::print("{:>5}{:>12}{:>10}{:>10}\n", "side", "iterations", "set-up, s", "solve, s");
  for (const int side : {32, 64, 100, 128}) {
    const Timing own = solve_poisson(poisson(side));
    fmt::print("{:5}{:>12}{:10.3f}{:10.3f}\n", side,
               verdicts.at_most(static_cast<double>(own.iterations), 15), own.setup, own.solve);
  }
  constexpr int side = 100;
  const sparse::Csr<double> csr = poisson(side);
  for (const std::string& argument : arguments) {
    if (!argument.starts_with("--peer=")) throw UsageError("the only flag is --peer=COMMAND");
    const std::string command = argument.substr(argument.find('=') + 1);
    Timing peer;
    const std::vector<std::function<double()>> rivals{
        [&] {
          const Timing own = solve_poisson(csr);
          return own.setup + own.solve;
        },
        [&] { return (peer = run_peer(command, side)).solve; }};
    const auto times = measure::take_turns(rivals, {7, 1, 0});
    fmt::print("{}: {} iterations in {:.3f} s, and Hetra {:.3f} s; speed {}\n", command,
               peer.iterations, median(times[1]), median(times[0]),
               verdicts.at_least(median(times[1]) / median(times[0]), 1.2));
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::race_solvers);
}
