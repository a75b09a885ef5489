#include "studies/objectives.hpp"

#include <fmt/format.h>

#include "measure/trial.hpp"

namespace hetra::studies {

measure::Sample settled_launch(const Config& config, const KernelCase& what) {
  measure::Trial trial(config, what.kernel, what.options);
  for (int launch = 0; launch < 40; ++launch) trial.launch();
  std::vector<measure::Sample> samples(41);
  for (measure::Sample& sample : samples) sample = trial.launch();
  std::ranges::sort(samples, {}, [&](const measure::Sample& sample) {
    return score_of(sample, config.objective);
  });
  return samples[samples.size() / 2];
}

ObjectiveStudy study_objective(const Config& config, const KernelCase& what,
                               const SearchEffort& effort) {
  Config fixed = config;
  fixed.split = fmt::format("static:{}", fmt::join(best_static_shares(config, what, effort), ","));
  return {settled_launch(config, what), settled_launch(fixed, what)};
}

}  // namespace hetra::studies
