// dense [--lapack=LIBRARY] [--starpu=CHOLESKY_EXAMPLE] [N...]: the dense routines on the CPU,
// beside the threaded LAPACK that they are built on, a second one such as MKL, and StarPU.
#include <sys/resource.h>

#include <cmath>
#include <cstdlib>
#include <optional>

#include "dense_routines.hpp"
#include "lapack_library.hpp"
#include "race.hpp"
#include "runs/dense.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

using dense::Routine;
using Timed = std::function<double()>;

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

// The example times only its factorisation, and prints the size and the milliseconds last.
double starpu_seconds(const std::string& program, Index n, int blocks) {
  setenv("EXAMPLE", program.c_str(), 1);
  const std::string command = fmt::format(
      R"(OPENBLAS_NUM_THREADS=1 STARPU_SILENT=1 "$EXAMPLE" -size {} -nblocks {} | tail -n 1)", n,
      blocks);
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  double milliseconds = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a time cannot overflow
  if (!output || std::fscanf(output.get(), "%*d %lf", &milliseconds) != 1) {
    throw Error(program + " printed no time");
  }
  return milliseconds / 1000;
}

class DenseRace {
 public:
  DenseRace(const std::vector<std::string>& libraries, Verdicts& verdicts)
      : libraries_(libraries.begin(), libraries.end()), verdicts_(verdicts) {}

  // First of all, since a peak never falls. It includes the workers' stacks and BLAS's buffers.
  void weigh(Index n) {
    const double before = peak_bytes();
    for (const DenseRoutine& routine : dense_routines) {
      const dense_runs::Source a = routine.matrix(n);
      dense_runs::Run<double>(runtime_, routine.routine, a, nullptr)
          .repeat(solver_.with({n / 16, 8}));
    }
    const double copies = (peak_bytes() - before) / static_cast<double>(n * n) / sizeof(double);
    fmt::print("Extra memory at n = {}, in copies of the matrix: {}\n\n", n,
               verdicts_.at_most(copies - 1, 1));
  }

  void beside_lapack(const DenseRoutine& routine, Index n) {
    const Index side = std::min<Index>(n, 2048);
    const std::vector<double> factor(side * side, 1.0);
    std::vector<double> product(factor.size());
    const std::vector<double> times = race_with<double>(
        routine, n, {[&] {
          return seconds([&] {
            libraries_.front().square(static_cast<int>(side), factor.data(), product.data());
          });
        }});
    const double gflop = 1e-9 * routine.problem(n).flops();
    const double gemm_rate = 2e-9 * std::pow(side, 3) / times.back();
    const double margin = routine.routine == Routine::qr       ? 1.4
                          : routine.routine == Routine::invert ? 1.1
                                                               : 1.05;
    fmt::print("{:9}{:6}{:7}{:8.1f}{:9.0f}%{:8.1f}{:>8}", routine.name, n,
               solver_.blocks_for(routine.problem(n)).outer, gflop / times[0],
               100 * gflop / times[0] / gemm_rate, gflop / times[1],
               verdicts_.at_least(times[1] / times[0], n > 4096 ? 0.97 : margin));
    if (libraries_.size() > 1) fmt::print("{:8.1f}{:8.3f}", gflop / times[2], times[2] / times[0]);
    fmt::print("\n");
  }

  void beside_starpu(const std::string& program, Index n) {
    std::vector<Timed> tilings;
    for (const int blocks : {4, 8, 16}) {
      tilings.emplace_back([&, blocks] { return starpu_seconds(program, n, blocks); });
    }
    const std::vector<double> times = race_with<float>(dense_routines[0], n, tilings);
    const double starpu = *std::min_element(times.end() - std::ssize(tilings), times.end());
    const double gflop = 1e-9 * dense_routines[0].problem(n).flops();
    fmt::print(
        "cholesky in float at n = {}: Hetra {:.1f}, LAPACK {:.1f}, StarPU's best tiling "
        "{:.1f} GFLOP/s; ratio {:.3f}\n",
        n, gflop / times[0], gflop / times[1], gflop / starpu, starpu / times[0]);
  }

 private:
  // The median times of Hetra, of each library, and of `others`.
  template <class T>
  std::vector<double> race_with(const DenseRoutine& routine, Index n,
                                const std::vector<Timed>& others) {
    const dense_runs::Source a = routine.matrix(n, std::is_same_v<T, float>);
    dense_runs::Run<T> run(runtime_, routine.routine, a, nullptr);
    std::vector<T> copy(n * n);
    std::vector<Timed> rivals{[&] { return run.repeat(solver_).seconds; }};
    for (LapackLibrary& library : libraries_) {
      rivals.emplace_back([&] {
        a.fill(std::span(copy));
        return seconds([&] { library.run(routine.routine, static_cast<int>(n), std::span(copy)); });
      });
    }
    rivals.insert(rivals.end(), others.begin(), others.end());
    // MKL's threads spin for 200 ms.
    const measure::Turns turns{n > 4096 ? 3 : 7, 1, n > 2048 ? 0 : 1,
                               std::chrono::milliseconds(250)};
    std::vector<double> times(rivals.size());
    std::ranges::transform(measure::take_turns(rivals, turns), times.begin(), median);
    if (!(run.residual() <= dense_runs::largest_residual)) throw Error("a wrong result");
    return times;
  }

  Runtime runtime_{{.devices = "cpu"}};
  dense::Solver solver_{runtime_};
  std::vector<LapackLibrary> libraries_;
  Verdicts& verdicts_;
};

void race_dense(const std::vector<std::string>& arguments, Verdicts& verdicts) {
  std::vector<std::string> libraries{""};
  std::optional<std::string> starpu;
  std::vector<Index> sizes;
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--lapack=")) {
      libraries = {"", value};
    } else if (argument.starts_with("--starpu=")) {
      starpu = value;
    } else {
      sizes.push_back(std::stol(argument));
    }
  }
  if (sizes.empty()) sizes = {2048, 4096, 8192};
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  DenseRace race(libraries, verdicts);
  race.weigh(4096);
  fmt::print("{:9}{:>6}{:>7}{:>8}{:>10}{:>8}{:>8}{}\n", "GFLOP/s", "n", "block", "Hetra",
             "of dgemm", "LAPACK", "ratio ", libraries.size() > 1 ? "  second   ratio" : "");
  for (const Index n : sizes) {
    for (const DenseRoutine& routine : dense_routines) race.beside_lapack(routine, n);
  }
  for (const Index n : starpu ? sizes : std::vector<Index>()) race.beside_starpu(*starpu, n);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::race_dense);
}
