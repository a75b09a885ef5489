#include "studies/splitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "measure/statistics.hpp"
#include "measure/trial.hpp"

namespace hetra::studies {
namespace {

using measure::settling_launches;
using measure::Trial;

constexpr int launches_before_drop = 20;

Settled settle(Trial& trial, int launches, double tolerance) {
  std::vector<measure::Sample> samples(static_cast<std::size_t>(settling_launches + launches));
  std::ranges::generate(samples, [&] { return trial.launch(); });
  std::vector<double> seconds(samples.size());
  std::ranges::transform(samples, seconds.begin(), &measure::Sample::seconds);
  const measure::Sample typical = measure::typical(std::span(samples).subspan(settling_launches));
  return {typical.seconds,
          std::accumulate(seconds.begin() + settling_launches, seconds.end(), 0.0) / launches,
          launch_of_settling(seconds, typical.seconds, tolerance), typical.shares()};
}

double settled_seconds(Config config, const std::string& split, const KernelCase& what,
                       int launches) {
  config.split = split;
  Trial trial(config, what.kernel, what.options);
  return settle(trial, launches, 0).seconds;
}

std::string with_shares(std::string_view policy, const std::vector<double>& shares) {
  return fmt::format("{}:{}", policy, fmt::join(shares, ","));
}

}  // namespace

SplitStudy study_split(const Config& config, const KernelCase& what, const SplitEffort& effort) {
  const auto seconds_of = [&](const Config& machine, const std::string& split) {
    return settled_seconds(machine, split, what, effort.launches);
  };
  Trial automatic(config, what.kernel, what.options);
  SplitStudy study{settle(automatic, effort.launches, 0.03),
                   best_static_shares(config, what, effort.search)};
  // Fresh launches, so that the winner does not keep the luck that made it win.
  study.searched_seconds = seconds_of(config, with_shares("static", study.searched_shares));

  std::vector<Rival> policies{
      {"hguided:best", seconds_of(config, with_shares("hguided", study.searched_shares))}};
  for (const std::string& name : measure::policy_names("split")) {
    if (name != config.split) policies.push_back({name, seconds_of(config, name)});
  }
  study.best_policy = std::ranges::min(policies, {}, &Rival::seconds);

  std::vector<Rival> devices;
  for (const Config& alone : measure::each_alone(config, automatic.runtime().devices())) {
    devices.push_back({alone.devices, seconds_of(alone, alone.split)});
  }
  study.best_device = std::ranges::min(devices, {}, &Rival::seconds);
  return study;
}

RecoveryStudy study_recovery(const PlatformFigures& platform, const KernelCase& what,
                             const SplitEffort& effort) {
  // A simulation repeats itself, so a run without the drop tells when to schedule it.
  const PlatformFile steady(platform);
  Trial rehearsal(planning_on(steady.path()), what.kernel, what.options);
  const auto shares = settle(rehearsal, launches_before_drop - settling_launches, 0).shares;
  const auto busiest = static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());

  const PlatformFile dropping(platform, Slowdown{busiest, rehearsal.runtime().seconds(), 1.0 / 3});
  Trial trial(planning_on(dropping.path()), what.kernel, what.options);
  for (int i = 0; i < launches_before_drop; ++i) trial.launch();

  const PlatformFile slow(platform, Slowdown{busiest, 0, 1.0 / 3});
  const Config config = planning_on(slow.path());
  const std::string best = with_shares("static", best_static_shares(config, what, effort.search));
  return {trial.runtime().devices()[busiest].id(), settle(trial, effort.launches, 0.05),
          settled_seconds(config, best, what, effort.launches)};
}

int launch_of_settling(std::span<const double> seconds, double settled, double tolerance) {
  constexpr std::size_t window = 5;
  const double limit = settled * (1 + tolerance);
  std::size_t first = 0;
  for (std::size_t i = 0; i + window <= seconds.size(); ++i) {
    const auto run = seconds.subspan(i, window);
    if (measure::median({run.begin(), run.end()}) > limit) first = i + window / 2;
  }
  while (first < seconds.size() && seconds[first] > limit) ++first;
  return static_cast<int>(first) + 1;
}

}  // namespace hetra::studies
