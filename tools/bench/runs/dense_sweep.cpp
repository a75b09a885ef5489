#include "runs/dense_sweep.hpp"

#include <algorithm>

#include "measure/statistics.hpp"

namespace hetra::dense_runs {

const Sweep::Size& Sweep::best() const {
  return *std::ranges::min_element(sizes, {}, &Size::seconds);
}

const Sweep::Size& Sweep::chosen() const {
  return *std::ranges::min_element(sizes, {},
                                   [](const Size& size) { return size.prediction.seconds; });
}

double Sweep::share_of_best() const {
  return chosen().seconds > 0 ? best().seconds / chosen().seconds : 1;
}

Sweep sweep_blocks(Runtime& runtime, const dense::Problem& problem, int rounds,
                   const std::function<measure::Sample(const dense::Solver&)>& run) {
  const dense::Solver solver(runtime);
  const std::vector<dense::Prediction> predictions = solver.predictions(problem);
  // With several devices, a first run also teaches the scheduler the times of its tasks.
  const bool warms_each = std::ranges::max(runtime.all_gather(runtime.devices().size())) > 1;
  std::vector<std::vector<double>> times(predictions.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      const dense::Solver sized = solver.with(predictions[i].blocks);
      if (round == 0 && (warms_each || i == 0)) run(sized);
      times[i].push_back(run(sized).seconds);
    }
  }
  Sweep sweep;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    sweep.sizes.push_back({predictions[i], measure::median(times[i])});
  }
  return sweep;
}

}  // namespace hetra::dense_runs
