#include <hetra/roofline.hpp>
#include <hetra/runtime.hpp>

#include <fmt/core.h>

#include <chrono>

#include "commands.hpp"
#include "files.hpp"
#include "plot.hpp"
#include "run_report.hpp"

namespace hetra::cli {
namespace {

Field billions(std::string key, double amount) {
  return {std::move(key), amount / 1e9, amount > 0 ? fmt::format("{:.1f}", amount / 1e9) : "-"};
}

Plot plot_of(const std::vector<Roofline>& roofs) {
  Plot plot{roofs.front().device.simulated ? "Rooflines, simulated" : "Rooflines",
            "arithmetic intensity (flop/byte)", "GFLOP/s", true};
  double least = 0.125;
  double most = 16;
  for (const Roofline& roof : roofs) {
    if (roof.flops > 0) least = std::min(least, roof.flops / roof.bytes / 2);
    most = std::max(most, 2 * roof.single_flops / roof.bytes);
  }
  int colour = 0;
  for (const Roofline& roof : roofs) {
    for (const bool is_single : {false, true}) {
      const double peak = (is_single ? roof.single_flops : roof.flops) / 1e9;
      const double rate = roof.bytes / 1e9;
      if (peak == 0) continue;
      plot.curves.push_back(
          {fmt::format("{} ({}), {}: {:.0f} GFLOP/s, {:.0f} GB/s", roof.device.id(),
                       roof.device.name, is_single ? "float" : "double", peak, rate),
           {{least, least * rate}, {peak / rate, peak}, {most, peak}},
           colour,
           is_single});
    }
    ++colour;
  }
  return plot;
}

}  // namespace

Report roofline(const Config& config, const RooflineOptions& options) {
  require_own_files(config, {}, {{"--plot", options.plot}});
  const Runtime runtime(config);
  const auto start = std::chrono::steady_clock::now();
  const auto roofs =
      rooflines(runtime, options.again ? RooflineSource::measurement : RooflineSource::cache);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (options.plot) write_svg(*options.plot, plot_of(roofs));

  double all_flops = 0;
  for (const Roofline& roof : roofs) all_flops += roof.single_flops;
  Table devices{"devices"};
  for (const Roofline& roof : roofs) {
    devices.rows.push_back(
        {{"id", roof.device.id()},
         {"kind", std::string(name_of(roof.device.kind))},
         {"share", roof.single_flops / all_flops, "", true},
         billions("gflops", roof.flops),
         billions("single_gflops", roof.single_flops),
         billions("gb_per_s", roof.bytes),
         billions("link_gb_per_s", roof.link_bytes),
         {"task_seconds", roof.task_seconds, fmt::format("{:.2g}", roof.task_seconds)},
         {"name", roof.device.name}});
  }
  return {{seconds_field(elapsed.count())}, {devices}};
}

}  // namespace hetra::cli
