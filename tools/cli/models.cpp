#include <hetra/models.hpp>

#include <fmt/core.h>

#include "commands.hpp"
#include "run_report.hpp"

namespace hetra::cli {

Report models(const Config& config, bool clear) {
  if (clear) return {{{"files_removed", static_cast<std::int64_t>(clear_models(config))}}};

  const StoredModels stored = stored_models(config);
  Table kernels{"models"};
  for (const StoredModel& model : stored.models) {
    kernels.rows.push_back({{"kernel", model.kernel},
                            {"variant", model.variant},
                            {"cost", model.cost, fmt::format("{:.3g}", model.cost)},
                            seconds_field(model.seconds),
                            {"samples", std::int64_t{model.samples}},
                            {"device", model.device}});
  }
  Table links{"links"};
  for (const StoredLink& link : stored.links) {
    links.rows.push_back({{"latency", link.latency, fmt::format("{:.3g}", link.latency)},
                          {"gb_per_s", link.bytes_per_second / 1e9,
                           fmt::format("{:.3g}", link.bytes_per_second / 1e9)},
                          {"device", link.device}});
  }
  return {{{"folder", stored.folder}, {"count", std::ssize(stored.models)}}, {kernels, links}};
}

}  // namespace hetra::cli
