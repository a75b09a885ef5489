#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "commands.hpp"
#include "measure/statistics.hpp"
#include "measure/trial.hpp"
#include "run_report.hpp"

namespace hetra::cli {
namespace {

using measure::Sample;
using measure::Trial;

constexpr int compared_repetitions = 5;

// Returns the checksum.
double checked(const Trial& trial) {
  const std::vector<double> result = trial.problem().result();
  trial.problem().check(result);
  return kernels::checksum(result);
}

Report report_on(Trial& trial, std::span<const Sample> samples, const Config& config,
                 const KernelOptions& options) {
  const kernels::ProblemInfo& info = kernels::problem_named(options.name);
  const kernels::Problem& problem = trial.problem();
  const Index size = options.problem.size.value_or(info.default_size);
  Record fields{{"kernel", options.name}, {"size", size}};
  if (info.is_graph()) {
    fields.push_back({"block", std::min(size, options.problem.block.value_or(info.default_block))});
  } else {
    fields.push_back({"launches", std::int64_t{problem.launches()}});
  }
  fields.push_back({"wrapped", options.problem.wrapped});
  if (!config.dry_run) fields.push_back({"checksum", checked(trial)});
  const double seconds = measure::typical(samples).seconds;
  fields.push_back(seconds_field(seconds));
  fields.push_back(gflops_field(problem.launch_cost().flops * problem.launches(), seconds));
  return with_devices(trial.runtime(), samples, {std::move(fields)});
}

// Every policy on all the devices, and then each device alone. The first is the run that was
// asked for.
class Contest {
 public:
  Contest(const Config& config, const KernelOptions& options)
      : config_(config),
        options_(options),
        is_graph_(kernels::problem_named(options.name).is_graph()) {
    const std::string& chosen = is_graph_ ? config.scheduler : config.split;
    enter(chosen, config);
    for (const std::string& policy : measure::policy_names(option())) {
      if (policy == chosen) continue;
      Config other = config;
      other.set(option(), policy);
      enter(policy, other);
    }
    joint_count_ = trials_.size();
    const std::vector<DeviceInfo> devices = trials_.front().runtime().devices();
    const std::vector<Config> alone = measure::each_alone(config, devices);
    for (std::size_t i = 0; i < devices.size(); ++i) {
      // A graph's tasks have code only for the CPU, which a simulated device runs.
      if (!is_graph_ || devices[i].kind == DeviceKind::cpu || devices[i].simulated) {
        enter(devices[i].id(), alone[i]);
      }
    }
  }

  Report run() {
    const auto samples = run_all(options_.repeat.value_or(compared_repetitions));
    Report report = report_on(trials_.front(), samples.front(), config_, options_);
    for (std::size_t i = 1; i < trials_.size() && !config_.dry_run; ++i) checked(trials_[i]);

    Table alone{"alone"};
    std::vector<double> seconds_alone;
    for (std::size_t i = joint_count_; i < trials_.size(); ++i) {
      const Sample sample = measure::typical(samples[i]);
      seconds_alone.push_back(sample.seconds);
      alone.rows.push_back({{"device", names_[i]},
                            seconds_field(sample.seconds),
                            byte_field("bytes_moved", sample.bytes_moved())});
    }
    Table together{"together"};
    for (std::size_t i = 0; i < joint_count_; ++i) {
      const Sample sample = measure::typical(samples[i]);
      together.rows.push_back(
          {{option(), names_[i]},
           seconds_field(sample.seconds),
           ratio_field("efficiency", measure::efficiency(sample.seconds, seconds_alone)),
           ratio_field("balance", sample.balance()),
           byte_field("bytes_moved", sample.bytes_moved()),
           {"shares", sample.shares(), fmt::format("{:.3f}", fmt::join(sample.shares(), ","))}});
    }
    report.tables.insert(report.tables.end(), {std::move(alone), std::move(together)});
    return report;
  }

 private:
  static Field ratio_field(std::string key, double ratio) {
    return {std::move(key), ratio, fmt::format("{:.3f}", ratio)};
  }

  std::string option() const { return is_graph_ ? "scheduler" : "split"; }

  void enter(const std::string& name, Config config) {
    // Only the run that was asked for.
    if (!trials_.empty()) {
      config.trace.clear();
      config.emit.clear();
      config.explain = false;
    }
    trials_.emplace_back(config, options_.name, options_.problem);
    names_.push_back(name);
  }

  std::vector<std::vector<Sample>> run_all(int repeat) {
    std::vector<std::function<Sample()>> rivals;
    for (Trial& trial : trials_) {
      const bool splits = !is_graph_ && rivals.size() < joint_count_;
      const int warm_up = splits ? measure::settling_launches : 1;
      for (int done = 0; done < warm_up; done += trial.problem().launches()) trial.repetition();
      rivals.emplace_back([&trial] { return trial.repetition(); });
    }
    // Nothing disturbs virtual time, so there one turn will do.
    const bool simulated = !config_.simulate.empty();
    return measure::take_turns(
        rivals, {.count = simulated ? 1 : repeat, .runs = simulated ? repeat : 1, .untimed = 0});
  }

  const Config& config_;
  const KernelOptions& options_;
  bool is_graph_;
  std::deque<Trial> trials_;
  std::vector<std::string> names_;
  std::size_t joint_count_ = 0;
};

}  // namespace

Report kernel(const Config& config, const KernelOptions& options) {
  if (options.compare) return Contest(config, options).run();
  Trial trial(config, options.name, options.problem);
  const auto samples = measure::samples_of(repetitions(trial.runtime(), options.repeat),
                                           [&] { return trial.repetition(); });
  return report_on(trial, samples, config, options);
}

}  // namespace hetra::cli
