// blocks [PLATFORM | cpu] [N...]: the rate at the model's block, over the best of a sweep.
#include "dense_routines.hpp"
#include "measure/statistics.hpp"
#include "runs/dense.hpp"
#include "runs/dense_sweep.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

void judge_block(const std::string& platform, const DenseRoutine& routine, Index n,
                 Verdicts& verdicts) {
  const bool is_real = platform == "cpu";
  Runtime runtime(is_real ? Config{.devices = "cpu"}
                          : Config{.simulate = platform, .dry_run = true});
  const dense_runs::Source a = routine.matrix(n);
  dense_runs::Run<double> run(runtime, routine.routine, a, nullptr);
  const double flops = routine.problem(n).flops();
  const int rounds = is_real ? static_cast<int>(std::clamp(5e10 / flops, 1.0, 15.0)) : 3;
  const auto sweep =
      dense_runs::sweep_blocks(runtime, routine.problem(n), rounds,
                               [&](const dense::Solver& solver) { return run.repeat(solver); });
  const dense::Blocks chosen = sweep.chosen().prediction.blocks;
  const dense::Blocks best = sweep.best().prediction.blocks;

  // On a real machine the best of a dozen noisy times was also lucky, so the two meet again.
  double share = sweep.share_of_best();
  if (is_real && chosen != best) {
    const dense::Solver solver(runtime);
    const auto times =
        measure::take_turns<double>({[&] { return run.repeat(solver.with(chosen)).seconds; },
                                     [&] { return run.repeat(solver.with(best)).seconds; }},
                                    {2 * rounds + 1, 1, 0});
    share = measure::median(times[1]) / measure::median(times[0]);
  }
  fmt::print("{:12}{:9}{:6}{:8}{:8}{:11.0f}{:10.0f}{:10.3f}{:>10}\n", platform, routine.name, n,
             chosen.outer, best.outer, 1e-9 * flops / sweep.chosen().prediction.seconds,
             1e-9 * flops / sweep.chosen().seconds, sweep.share_of_best(),
             verdicts.at_least(share, 0.95));
  std::fflush(stdout);
}

void judge_blocks(const std::vector<std::string>& arguments, Verdicts& verdicts) {
  std::vector<std::string> platforms{"cpu", "workstation"};
  std::vector<Index> sizes{1024, 2048, 4096, 8192};
  if (!arguments.empty()) platforms = {arguments.front()};
  if (arguments.size() > 1) sizes.clear();
  for (std::size_t i = 1; i < arguments.size(); ++i) sizes.push_back(std::stol(arguments[i]));
  fmt::print("{:12}{:9}{:>6}{:>8}{:>8}{:>11}{:>10}{:>10}{:>10}\n", "platform", "routine", "n",
             "chosen", "best", "predicted", "GFLOP/s", "in sweep", "again");
  for (const std::string& platform : platforms) {
    for (const Index n : sizes) {
      for (const DenseRoutine& routine : dense_routines)
        judge_block(platform, routine, n, verdicts);
    }
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::judge_blocks);
}
