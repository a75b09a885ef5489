#include "reach.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>

namespace hetra::amr {
namespace {

// A stand-in gets another name when it is written. The dry run would reuse its memory before that
// could be seen, so the stencil is given one that is kept here.
struct NotedAccess {
  NotedAccess(const Touch& own, hetra::detail::symbolic::Cell name)
      : touch(own), element(name), first_name(name) {}

  Touch touch;
  detail::StandIn element;
  hetra::detail::symbolic::Cell first_name;
  bool is_updated = false;  // with += or the like
};

thread_local std::deque<NotedAccess>* noted = nullptr;

thread_local int branches_before_body = 0;

void note_update(const void* element) {
  for (NotedAccess& access : *noted) access.is_updated |= &access.element == element;
}

std::vector<Touch> touches_of(const detail::StencilCall& call) {
  std::deque<NotedAccess> accesses;
  const std::unique_ptr<void, void (*)(void*)> noting(noted = &accesses,
                                                      [](void*) { noted = nullptr; });
  Sequence dry;
  call.launch(dry, {}, {}, {});
  std::vector<Touch> touches;
  for (auto& [touch, element, first_name, is_updated] : accesses) {
    touch.writes = element.cell() != first_name;
    touch.reads = !touch.writes || is_updated;
    if (std::ranges::count(touches, touch) == 0) touches.push_back(touch);
  }
  return touches;
}

}  // namespace

void detail::note_body(bool has_ended) {
  if (noted == nullptr) return;
  const int branches = hetra::detail::symbolic::Replay::active()->branches;
  if (!has_ended) branches_before_body = branches;
  for (NotedAccess& access : *noted) access.touch.may_be_skipped = branches > branches_before_body;
}

detail::StandIn& detail::note_access(std::size_t argument, const Moves& moves, int component,
                                     const StandIn& element) {
  if (noted == nullptr) return const_cast<StandIn&>(element);
  hetra::detail::symbolic::Replay::active()->on_update = note_update;
  return noted
      ->emplace_back(Touch{argument, component, moves.cells, moves.is_in_plane}, element.cell())
      .element;
}

const std::vector<Touch>& Reaches::of(const detail::StencilCall& call) const {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = known_.find(call.code); found != known_.end()) return found->second;
  }
  std::vector<Touch> touches = touches_of(call);
  const std::scoped_lock lock(mutex_);
  return known_.try_emplace(call.code, std::move(touches)).first->second;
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
  const std::vector<Touch>& touches = of(call);
  for (const Touch& touch : touches) {
    const auto races = [&](const Touch& other) {
      return other.component == touch.component && other.moves != touch.moves &&
             call.arguments[other.argument].field == call.arguments[touch.argument].field;
    };
    if (region && touch.writes && std::ranges::any_of(touches, races)) {
      refuse(
          fmt::format("writes component {} of argument {} (not counting the cell), and also uses "
                      "that of another cell, so its "
                      "result would depend on the order of the cells: write to another field",
                      touch.component, touch.argument + 1));
    }
    const Index components = call.arguments[touch.argument].components;
    if (touch.component < 0 || touch.component >= components) {
      refuse(fmt::format(
          "uses component {} of argument {} (not counting the cell), which has components 0 to {}",
          touch.component, touch.argument + 1, components - 1));
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const int move = touch.moves[axis];
      if (move == 0) continue;
      if (!region)
        refuse("moves, but at a boundary it has only its cell, mirror, last and before_last");
      if (axis == 2 && dimensions_ == 2) refuse("moves along z, but there are two dimensions");
      const Region own = axis == 2 && region->one_plane ? own_cells : *region;
      const int needed = move < 0 ? own.below - move : own.above + move;
      if (needed <= ghost_cells) continue;
      refuse(fmt::format(
          "moves by {} along {} in argument {} (not counting the cell), from a region "
          "{{{}, {}}}: that needs {} ghost cells, but there are {}",
          move, "xyz"[axis], touch.argument + 1, own.below, own.above, needed, ghost_cells));
    }
  }
}

}  // namespace hetra::amr
