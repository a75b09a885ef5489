// The efficiency of the `auto` split on one core and one PoCL thread: once it has settled, in its
// first launches with no models, and in its first launch with stored ones.
//
//   coexecution [KERNEL or MATRIX...]
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "measure/statistics.hpp"
#include "measure/temporary_directory.hpp"
#include "measure/trial.hpp"
#include "sparse_product.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

using measure::Sample;
using measure::Trial;

constexpr double kernel_target = 0.95;
constexpr double spmv_target = 0.85;  // the two share the memory bus
constexpr int rounds = 7;

double median_of(const std::vector<Sample>& samples) { return measure::typical(samples).seconds; }

// One core and one thread, whatever the machine has.
Config two_cores(const measure::TemporaryDirectory& cache) {
  setenv("POCL_MAX_PTHREAD_COUNT", "1", /*replace=*/1);
  return {.devices = "cpu,opencl", .cpus = 1, .cache_dir = cache.path(), .cold = true};
}

// Returns how many launches ran before the device had compiled the kernel and taken a part.
std::size_t launch_until_shared(Trial& trial) {
  std::size_t alone = 0;
  const double start = trial.runtime().seconds();
  while (trial.launch().shares()[0] == 1 && trial.runtime().seconds() < start + 10) ++alone;
  for (int i = 0; i < 2 * measure::settling_launches; ++i) trial.launch();
  return alone;
}

void print_efficiencies(const std::string& name, const Trial::Maker& make, int runs, double target,
                        Verdicts& verdicts) {
  const measure::TemporaryDirectory cache;
  const Config cold = two_cores(cache);
  Config warm = cold;
  warm.cold = false;
  {
    Trial teacher(warm, make);  // it leaves compiled kernels and models
    launch_until_shared(teacher);
  }

  Trial both(cold, make);
  const std::vector<Config> alone = measure::each_alone(cold, both.runtime().devices());
  Trial cpu(alone.at(0), make);
  Trial opencl(alone.at(1), make);
  const std::size_t launches_alone = launch_until_shared(both);
  opencl.launch();
  cpu.launch();

  // A fresh runtime has only one first launch, so each round makes new ones, between the rivals'
  // turns. The devices alone are timed in the same round, since the machine's speed drifts.
  std::vector<Sample> together;
  std::array<std::vector<Sample>, 2> apart;
  std::vector<double> settled;
  std::array<std::vector<double>, 2> taught;
  for (int round = 0; round < rounds; ++round) {
    const auto turn =
        measure::take_turns<Sample>({[&] { return cpu.launch(); }, [&] { return both.launch(); },
                                     [&] { return opencl.launch(); }},
                                    {.runs = runs, .untimed = runs > 1 ? 1 : 0});
    const std::array seconds_alone{median_of(turn[0]), median_of(turn[2])};
    const auto efficiency = [&](double time) { return measure::efficiency(time, seconds_alone); };
    std::ranges::copy(turn[0], std::back_inserter(apart[0]));
    std::ranges::copy(turn[1], std::back_inserter(together));
    std::ranges::copy(turn[2], std::back_inserter(apart[1]));
    settled.push_back(efficiency(median_of(turn[1])));
    // Its first launch also loads the compiled kernel, and copies the device's part of the data.
    Trial pupil(warm, make);
    for (auto& launch : taught) launch.push_back(efficiency(pupil.launch().seconds));
  }
  both.problem().check(both.problem().result());

  const Sample typical = measure::typical(together);
  fmt::print("{:14} {:7.1f} {:7.1f} {:7.1f} {:6.3f} {:7.3f} | {:6} {:>7} |", name,
             1e3 * median_of(apart[0]), 1e3 * median_of(apart[1]), 1e3 * typical.seconds,
             typical.shares()[0], typical.balance(), target,
             verdicts.at_least(measure::median(settled), target));
  fmt::print(" {:14} | {:.2f} {}\n", launches_alone, measure::median(taught[0]),
             verdicts.at_least(measure::median(taught[1]), target));
  std::fflush(stdout);
}

void compare_with_each_alone(const std::vector<std::string>& words, Verdicts& verdicts) {
  const std::vector<std::string> usual{"nbody",         "mandelbrot",    "perlin",
                                       "stencil27:100", "stencil5:2000", "rmat:20"};
  fmt::print("{:14} {:>7} {:>7} {:>7} {:>6} {:>7} | {:>6} {:>7} | {:14} | {}\n", "ms", "cpu",
             "opencl", "both", "on cpu", "balance", "target", "settled", "launches alone",
             "launches 1 and 2, stored models");
  const auto problems = kernels::problems();
  for (const std::string& name : words.empty() ? usual : words) {
    if (std::ranges::count(problems, name, &kernels::ProblemInfo::name) > 0) {
      const auto make = [&](Runtime& runtime) { return kernels::make_problem(runtime, name); };
      print_efficiencies(name, make, 1, kernel_target, verdicts);
    } else {
      const SparseInput input(name);
      const auto make = [&](Runtime& runtime) {
        return std::make_unique<SparseProduct>(runtime, input);
      };
      print_efficiencies(name, make, 5, spmv_target, verdicts);
    }
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_with_each_alone);
}
