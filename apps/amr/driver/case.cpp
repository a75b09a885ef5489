#include <hetra/amr/run.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hetra::amr {
namespace {

using Definition = Inputs::Definition;

constexpr int deepest_level = 15;

// AMReX's programs have different names for some keys. The later definition counts.
std::string either(Inputs& inputs, const std::string& name, const std::string& other) {
  const Definition* first = inputs.find(name);
  const Definition* second = inputs.find(other);
  return second != nullptr && (first == nullptr || second->order > first->order) ? other : name;
}

template <class T>
void take(Inputs& inputs, const std::string& name, T& value, std::size_t position) {
  const Definition* definition = inputs.find(name);
  if (definition == nullptr) return;
  // Surplus values may only be numbers. A word is likely the next key, whose "=" was forgotten.
  if constexpr (std::is_arithmetic_v<T>) {
    for (std::size_t at = position + 1; at < definition->values.size(); ++at) definition->truth(at);
  }
  value = definition->as<T>(position);
}

template <class T>
void take(Inputs& inputs, const std::string& name, T& value) {
  value = inputs.get(name, value);
}

// The last value stands for the remaining levels.
template <class T>
void take_for_level(Inputs& inputs, const std::string& name, T& value, std::size_t level) {
  const Definition* definition = inputs.find(name);
  if (definition != nullptr)
    take(inputs, name, value, std::min(level, definition->values.size() - 1));
}

Domain domain_of(Inputs& inputs, std::optional<int> dimensions) {
  const Definition& cells = inputs.require("amr.n_cell");
  Domain domain{.dimensions = dimensions.value_or(cells.values.size() > 2 ? 3 : 2),
                .is_periodic{false, false, false}};
  const Definition* extent = inputs.find("geometry.prob_extent");
  if (extent == nullptr) {
    inputs.require("geometry.prob_hi");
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
  const Definition& max_level = inputs.require("amr.max_level").single();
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

bool subcycles(Inputs& inputs) {
  const bool is_wanted = inputs.get("adv.do_subcycle", true);
  const bool is_forbidden = inputs.get("amr.nosub", false);
  // Any other mode stays unused, and so is reported.
  const auto unused = inputs.unused();
  const auto mode = std::ranges::find(unused, "amr.subcycling_mode", &Definition::name);
  if (mode == unused.end() || (*mode)->text(0) != "None") return is_wanted && !is_forbidden;
  inputs.find("amr.subcycling_mode");
  return false;
}

}  // namespace

Case::Case(Inputs& inputs, std::optional<int> dimensions) {
  settings.domain = domain_of(inputs, dimensions);
  settings.levels = levels_of(inputs, settings.domain.dimensions);
  take(inputs, "amr.regrid_int", settings.regrid_int, 0);  // AMReX has one for each level
  take(inputs, "amr.grid_eff", settings.grid_eff);
  take(inputs, "amr.n_proper", settings.n_proper);
  take(inputs, "adv.cfl", settings.cfl);
  settings.do_subcycle = subcycles(inputs);
  take(inputs, "adv.do_reflux", settings.do_reflux);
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
  take(inputs, either(inputs, "amr.chk_file", "amr.check_file"), checkpoints.prefix);
  take(inputs, either(inputs, "amr.chk_int", "amr.check_int"), checkpoints.interval);
  if (!inputs.get("amr.plot_files_output", true)) plots.interval = 0;
  if (!inputs.get("amr.checkpoint_files_output", true)) checkpoints.interval = 0;
  take(inputs, either(inputs, "amr.v", "amr.verbose"), shows_progress);
  inputs.find("adv.v");  // it adds details of AMReX's own to the progress
  if (plots.interval > 0 && checkpoints.interval > 0 &&
      std::filesystem::path(plots.prefix).lexically_normal() ==
          std::filesystem::path(checkpoints.prefix).lexically_normal()) {
    throw UsageError("amr.plot_file and amr.chk_file must differ");
  }
}

}  // namespace hetra::amr
