// tuned [KERNEL...]: generated kernels on OpenCL, plain and tuned, beside hand-written ones.
#include "measure/trial.hpp"
#include "opencl_by_hand.hpp"
#include "race.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

void beside_hand_written(const HandWritten& kernel, Verdicts& verdicts) {
  Config config = Config::from_environment();
  config.devices = "opencl:0";
  config.cold = true;
  Runtime runtime(config);
  measure::Trial plain(config, kernel.name, {.size = kernel.size});
  config.tune = true;
  measure::Trial tuned(config, kernel.name, {.size = kernel.size});
  tuned.repetition();
  const HandWritten::Run run = kernel.prepare(runtime, kernel.size);
  const int launches = tuned.problem().launches();
  const auto by_hand = [&] {
    for (int launch = 0; launch < launches; ++launch) run.submit(launch);
    runtime.wait();
  };

  const std::vector<double> times =
      race({[&] { plain.repetition(); }, [&] { tuned.repetition(); }, by_hand}, 11, 1);
  tuned.problem().check(tuned.problem().result());
  tuned.problem().check(run.result());
  const std::string passes = tuned.runtime().tunings().at(0).passes;
  // Without passes it is the same code, and a ratio would be only noise.
  fmt::print("{:<12}{:>9.2f}{:>9.2f}{:>9.2f}{:>12}{:>11}  {}\n", kernel.name,
             1e3 * times[0] / launches, 1e3 * times[1] / launches, 1e3 * times[2] / launches,
             passes.empty() ? "same " : verdicts.at_least(times[0] / times[1], 1),
             verdicts.at_least(times[2] / times[1], 0.9), passes);
}

void compare_kernels(const std::vector<std::string>& names, Verdicts& verdicts) {
  fmt::print("{:<12}{:>9}{:>9}{:>9}{:>12}{:>11}  {}\n", "ms a launch", "plain", "tuned", "by hand",
             "over plain", "over hand", "passes");
  for (const HandWritten& kernel : hand_written_kernels()) {
    if (names.empty() || std::ranges::count(names, kernel.name) > 0)
      beside_hand_written(kernel, verdicts);
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_kernels);
}
