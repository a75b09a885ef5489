#include "block_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plot.hpp"
#include "run_report.hpp"

namespace hetra::cli {
namespace {

constexpr double bar_columns = 40;

std::string bar(double measured, double predicted, double most) {
  const auto columns = [&](double rate) {
    return static_cast<std::size_t>(most > 0 ? std::lround(bar_columns * rate / most) : 0);
  };
  std::string text(columns(measured), '#');
  text.resize(std::max(text.size(), columns(predicted) + 1), ' ');
  text[columns(predicted)] = '|';
  return text;
}

Field renamed(Field field, std::string key) {
  field.key = std::move(key);
  return field;
}

}  // namespace

void add_sweep(Report& report, const dense_runs::Sweep& sweep, double flops,
               const DenseOptions& options, const Config& config) {
  const auto rate = [&](double seconds) { return flops > 0 ? 1e-9 * flops / seconds : 0; };
  double most = 0;
  for (const auto& size : sweep.sizes) {
    most = std::max({most, rate(size.seconds), rate(size.prediction.seconds)});
  }
  Table table{"sweep"};
  Curve predicted{.name = "predicted", .is_dashed = true};
  Curve measured{.name = "measured", .colour = 1, .has_dots = true};
  for (const auto& [prediction, seconds] : sweep.sizes) {
    const auto outer = static_cast<double>(prediction.blocks.outer);
    predicted.points.push_back({outer, rate(prediction.seconds)});
    measured.points.push_back({outer, rate(seconds)});
    table.rows.push_back(
        {{"block", prediction.blocks.outer},
         {"inner_block", prediction.blocks.inner},
         renamed(gflops_field(flops, prediction.seconds), "predicted_gflops"),
         gflops_field(flops, seconds),
         only_in_json(seconds_field(seconds)),
         {"plot", bar(rate(seconds), rate(prediction.seconds), most), "", false, true}});
  }
  report.tables.push_back(std::move(table));
  const double share = sweep.share_of_best();
  report.fields.push_back({"best_block", sweep.best().prediction.blocks.outer});
  report.fields.push_back({"share_of_best", share, fmt::format("{:.1f}%", 100 * share)});
  if (!options.plot) return;
  if (flops == 0) throw UsageError("--plot: an empty matrix has no rate to draw");
  write_svg(*options.plot,
            {fmt::format("{} of {}{}", options.name, options.matrix,
                         config.simulate.empty() ? "" : ", simulated on " + config.simulate),
             "block",
             "GFLOP/s",
             false,
             {predicted, measured}});
}

}  // namespace hetra::cli
