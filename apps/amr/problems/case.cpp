#include "amr/problems/case.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hetra::amr {
namespace {

using Definition = Inputs::Definition;

constexpr int deepest_level = 15;

// Keys of AMReX and of its advection tutorials that would change the solution, with the one value
// that means what Hetra does, if there is one. A name that ends in a dot stands for all under it.
struct Unsupported {
  std::string_view name;
  std::string_view harmless;
};
constexpr Unsupported unsupported_keys[]{
    {"amr.compute_new_dt_on_regrid", "0"},
    {"amr.initial_grid_file", ""},
    {"amr.iterate_grids", "1"},
    {"amr.probin_file", ""},
    {"amr.ref_ratio_vect", ""},
    {"amr.refinement_indicators", ""},
    {"amr.regrid_file", ""},
    {"amr.regrid_on_restart", "0"},
    {"amr.subcycling_iterations", ""},
    {"amr.subcycling_mode", "Auto"},
    {"amr.use_bittree", "0"},
    {"amr.use_fixed_coarse_grids", "0"},
    {"amr.use_fixed_upto_level", "0"},
    {"amr.use_new_chop", "0"},
    {"amr.nosub", "0"},
    {"adv.fixed_dt", ""},
    {"eb2.", "all_regular"},
    {"geometry.coord_sys", "0"},
    {"prob.", ""},
    {"strt_time", "0"},
    {"tagging.", ""},
};

bool says(const Definition& definition, std::string_view harmless) {
  if (harmless == "0" || harmless == "1") return definition.truth(0) == (harmless == "1");
  return !harmless.empty() && definition.text(0) == harmless;
}

const Definition& required(Inputs& inputs, const std::string& name) {
  const Definition* definition = inputs.find(name);
  if (definition == nullptr) throw UsageError(fmt::format("the inputs must define {}", name));
  return *definition;
}

template <class T>
void take(Inputs& inputs, const std::string& name, T& value, std::size_t position) {
  const Definition* definition = inputs.find(name);
  if (definition == nullptr) return;
  // Surplus values may only be numbers. A word is likely the next key, whose "=" was forgotten.
  if constexpr (std::is_arithmetic_v<T>) {
    for (std::size_t at = position + 1; at < definition->values.size(); ++at) definition->truth(at);
  }
  if constexpr (std::is_same_v<T, bool>) {
    value = definition->truth(position);
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(definition->whole(position));
  } else if constexpr (std::is_floating_point_v<T>) {
    value = definition->real(position);
  } else {
    value = definition->text(position);
  }
}

template <class T>
void take(Inputs& inputs, const std::string& name, T& value) {
  if (const Definition* definition = inputs.find(name)) definition->single();
  take(inputs, name, value, 0);
}

// The last value stands for the remaining levels.
template <class T>
void take_for_level(Inputs& inputs, const std::string& name, T& value, std::size_t level) {
  const Definition* definition = inputs.find(name);
  if (definition != nullptr)
    take(inputs, name, value, std::min(level, definition->values.size() - 1));
}

Domain domain_of(Inputs& inputs, std::optional<int> dimensions) {
  const Definition& cells = required(inputs, "amr.n_cell");
  Domain domain{.dimensions = dimensions.value_or(cells.values.size() > 2 ? 3 : 2),
                .is_periodic{false, false, false}};
  const Definition* extent = inputs.find("geometry.prob_extent");
  if (extent == nullptr) {
    required(inputs, "geometry.prob_hi");
  } else if (inputs.find("geometry.prob_hi") != nullptr) {
    extent->refuse("cannot be given together with geometry.prob_hi");
  }
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const auto d = static_cast<std::size_t>(axis);
    domain.n_cell[axis] = cells.whole(d);
    take(inputs, "geometry.prob_lo", domain.prob_lo[d], d);
    take(inputs, "geometry.prob_hi", domain.prob_hi[d], d);
    take(inputs, "geometry.is_periodic", domain.is_periodic[d], d);
    if (extent != nullptr) domain.prob_hi[d] = domain.prob_lo[d] + extent->real(d);
  }
  return domain;
}

std::vector<LevelSettings> levels_of(Inputs& inputs, int dimensions) {
  const Definition& max_level = required(inputs, "amr.max_level").single();
  if (max_level.whole(0) < 0 || max_level.whole(0) > deepest_level) {
    max_level.refuse(fmt::format("must be from 0 to {}", deepest_level));
  }
  const Index side = dimensions == 3 ? 32 : 128;
  std::vector<LevelSettings> levels(static_cast<std::size_t>(max_level.whole(0)) + 1,
                                    {.max_grid_size{side, side, side}});
  inputs.find("amr.ref_ratio");
  for (std::size_t level = 0; level < levels.size(); ++level) {
    LevelSettings& own = levels[level];
    if (level + 1 < levels.size()) take_for_level(inputs, "amr.ref_ratio", own.ref_ratio, level);
    for (auto [name, point] : {std::pair("amr.blocking_factor", &own.blocking_factor),
                               std::pair("amr.max_grid_size", &own.max_grid_size),
                               std::pair("amr.n_error_buf", &own.n_error_buf)}) {
      for (int axis = 0; axis < 3; ++axis) {
        take_for_level(inputs, name, (*point)[axis], level);
        take_for_level(inputs, fmt::format("{}_{}", name, "xyz"[axis]), (*point)[axis], level);
      }
    }
  }
  return levels;
}

void judge_rest(const Inputs& inputs, std::vector<std::string>& warnings) {
  for (const Definition* definition : inputs.unused()) {
    const std::string& name = definition->name;
    const auto* const known = std::ranges::find_if(unsupported_keys, [&](const Unsupported& key) {
      return key.name.ends_with('.') ? name.starts_with(key.name) : name == key.name;
    });
    if (known != std::end(unsupported_keys)) {
      if (!says(*definition, known->harmless))
        definition->refuse("would change the solution, and is not supported");
    } else if (!name.ends_with(".do_tracers")) {
      warnings.push_back(
          fmt::format("{}: {:.60} is ignored: Hetra has no such key", definition->where, name));
    } else if (definition->truth(0)) {
      warnings.push_back(
          fmt::format("{}: {:.60} is ignored: there are no tracer particles, which would not "
                      "change the solution",
                      definition->where, name));
    }
  }
}

}  // namespace

Case::Case(Inputs inputs, std::optional<int> dimensions) {
  settings.domain = domain_of(inputs, dimensions);
  settings.levels = levels_of(inputs, settings.domain.dimensions);
  take(inputs, "amr.regrid_int", settings.regrid_int, 0);  // AMReX has one for each level
  take(inputs, "amr.grid_eff", settings.grid_eff);
  take(inputs, "amr.n_proper", settings.n_proper);
  take(inputs, "adv.cfl", settings.cfl);
  take(inputs, "adv.do_subcycle", settings.do_subcycle);
  take(inputs, "adv.do_reflux", settings.do_reflux);
  if (const Definition* thresholds = inputs.find("adv.phierr")) {
    for (std::size_t i = 0; i < thresholds->values.size(); ++i)
      phierr.push_back(thresholds->real(i));
  }
  if (phierr.empty() && settings.levels.size() > 1) {
    warnings.emplace_back("without adv.phierr nothing is refined");
  }
  if (inputs.find("max_step") == nullptr && inputs.find("stop_time") == nullptr) {
    throw UsageError("the inputs must define max_step or stop_time, or the run would never end");
  }
  take(inputs, "max_step", max_step);
  take(inputs, "stop_time", stop_time);
  if (max_step < 0)
    inputs.find("max_step")->refuse("cannot be negative: leave it out for no limit");
  if (stop_time < 0)
    inputs.find("stop_time")->refuse("cannot be negative: leave it out for no limit");
  take(inputs, "amr.restart", restart);
  take(inputs, "amr.plot_file", plots.prefix);
  take(inputs, "amr.plot_int", plots.interval);
  take(inputs, "amr.chk_file", checkpoints.prefix);
  take(inputs, "amr.chk_int", checkpoints.interval);
  take(inputs, "amr.v", shows_progress);
  take(inputs, "amr.verbose", shows_progress);
  for (std::size_t d = 0; d < 2; ++d) {
    const double length = settings.domain.prob_hi[d] - settings.domain.prob_lo[d];
    if (!settings.domain.is_periodic[d] || std::abs(length - std::round(length)) < 1e-12) continue;
    warnings.push_back(
        fmt::format("the vortex has period 1, so mass is not conserved across geometry.is_periodic "
                    "in {}, of length {}",
                    "xy"[d], length));
  }
  judge_rest(inputs, warnings);
  if (plots.interval > 0 && checkpoints.interval > 0 &&
      std::filesystem::path(plots.prefix).lexically_normal() ==
          std::filesystem::path(checkpoints.prefix).lexically_normal()) {
    throw UsageError("amr.plot_file and amr.chk_file must differ");
  }
}

}  // namespace hetra::amr
