#include "tunings.hpp"

#include <fmt/core.h>

#include <utility>

namespace hetra::cli {
namespace {

// 0 stands for what was not measured.
Field measured(std::string key, double value, std::string shown) {
  return {std::move(key), value, value > 0 ? std::move(shown) : "-"};
}

Field measured_seconds(std::string key, double seconds) {
  return measured(std::move(key), seconds, fmt::format("{:.4g}", seconds));
}

Field speedup_field(double speedup) {
  return measured("speedup", speedup, fmt::format("{:.2f}", speedup));
}

}  // namespace

Report with_tunings(const Runtime& runtime, Report report) {
  const Config& config = runtime.config();
  Table trials{"trials"};
  Table winners{"tuned"};
  for (const Tuning& tuning : runtime.tunings()) {
    for (const Tuning::Trial& trial : tuning.trials) {
      trials.rows.push_back({{"kernel", tuning.kernel},
                             {"device", tuning.device},
                             {"change", trial.change},
                             measured_seconds("seconds", trial.seconds),
                             speedup_field(trial.speedup),
                             {"verdict", trial.verdict}});
    }
    winners.rows.push_back(
        {{"kernel", tuning.kernel},
         {"device", tuning.device},
         measured_seconds("plain_seconds", tuning.plain_seconds),
         measured_seconds("seconds", tuning.seconds),
         speedup_field(tuning.seconds > 0 ? tuning.plain_seconds / tuning.seconds : 0),
         {"passes", tuning.passes, tuning.passes.empty() ? "none" : ""}});
  }
  if (config.tune && winners.rows.empty() && config.on_warning) {
    config.on_warning(
        "nothing was tuned: that needs a launch of 512 iterations or more on a real OpenCL or CUDA "
        "device. Name one with --devices");
  }
  if (config.tune || !winners.rows.empty()) {
    report.tables.insert(report.tables.end(), {std::move(trials), std::move(winners)});
  }
  return report;
}

}  // namespace hetra::cli
