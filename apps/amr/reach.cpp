#include "reach.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

namespace hetra::amr {
namespace {

thread_local std::vector<FieldReach>* noted_reach = nullptr;

std::vector<FieldReach> reach_of(const detail::StencilCall& call) {
  std::vector<FieldReach> reach(call.arguments.size());
  const std::unique_ptr<void, void (*)(void*)> noting(noted_reach = &reach,
                                                      [](void*) { noted_reach = nullptr; });
  Sequence dry;
  call.launch(dry, {}, {}, {});
  return reach;
}

}  // namespace

void detail::note_access(std::size_t argument, const std::array<int, 3>& moves, int component) {
  if (noted_reach == nullptr) return;
  FieldReach& reach = (*noted_reach)[argument];
  for (std::size_t axis = 0; axis < 3; ++axis) {
    reach.lowest[axis] = std::min(reach.lowest[axis], moves[axis]);
    reach.highest[axis] = std::max(reach.highest[axis], moves[axis]);
  }
  reach.components.insert(component);
}

const std::vector<FieldReach>& Reaches::of(const detail::StencilCall& call) const {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = known_.find(call.code); found != known_.end()) return found->second;
  }
  std::vector<FieldReach> reach = reach_of(call);
  const std::scoped_lock lock(mutex_);
  return known_.try_emplace(call.code, std::move(reach)).first->second;
}

void Reaches::require_within(const detail::StencilCall& call, std::optional<Region> region,
                             int ghost_cells) const {
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(fmt::format("the stencil '{}' {}", call.name, cause));
  };
  if (region && (std::min(region->below, region->above) < 0 ||
                 std::max(region->below, region->above) > ghost_cells)) {
    refuse(fmt::format("has the region {{{}, {}}}, which goes past the {} ghost cells",
                       region->below, region->above, ghost_cells));
  }
  for (std::size_t argument = 0; const FieldReach& reach : of(call)) {
    const Index components = call.arguments[argument++].components;
    for (const int component : reach.components) {
      if (component >= 0 && component < components) continue;
      refuse(fmt::format(
          "uses component {} of argument {} after its cell, which has components 0 to {}",
          component, argument, components - 1));
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const int below = -reach.lowest[axis];
      const int above = reach.highest[axis];
      if (below == 0 && above == 0) continue;
      if (!region)
        refuse("moves, but at a boundary it has only its cell, mirror, last and before_last");
      if (axis == 2 && dimensions_ == 2) refuse("moves along z, but there are two dimensions");
      const Region own = axis == 2 && region->one_plane ? own_cells : *region;
      const bool is_below = own.below + below > own.above + above;
      const int needed = std::max(own.below + below, own.above + above);
      if (needed <= ghost_cells) continue;
      refuse(
          fmt::format("moves by {} along {} in argument {} after its cell, from a region {{{}, "
                      "{}}}: that needs {} ghost "
                      "cells, but there are {}",
                      is_below ? -below : above, "xyz"[axis], argument, own.below, own.above,
                      needed, ghost_cells));
    }
  }
}

}  // namespace hetra::amr
