// The compiled side of Placement.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core.hpp"
#include "site_state.hpp"
#include "support/text.hpp"
#include "unwinding.hpp"

namespace hetra {
namespace detail {

struct PlacementState {
  Runtime& runtime;
  std::string name;
  SourceLine where;
  Cost for_each_item;
  std::vector<Index> items;
};

namespace {

[[noreturn]] void refuse_placement(const Label& name, std::string_view cause) {
  throw UsageError(
      fmt::format("{}: the placement '{}': {}", describe(name.where), name.name, cause));
}

std::shared_ptr<const PlacementState> checked_state(Runtime& runtime, const Label& name,
                                                    std::span<const Index> items, Cost each) {
  if (std::ranges::any_of(items, [](Index own) { return own <= 0; }))
    refuse_placement(name, "each piece needs at least one item");
  if (each.flops < 0 || each.bytes < 0 || !std::isfinite(each.flops + each.bytes))
    refuse_placement(name, "the cost of an item must be finite, and not negative");
  return std::make_shared<PlacementState>(PlacementState{
      runtime, std::string(name.name), name.where, each, {items.begin(), items.end()}});
}

SiteFacts facts_of(DeviceId device, Index items, DeviceTable& devices) {
  const DeviceInfo& info = devices[device].info();
  return {number_of(device),      info.kind, info.index,
          devices.budget(device), items,     info.compute_units};
}

}  // namespace
}  // namespace detail

Placement::Placement(Runtime& runtime, detail::Label name, std::span<const Index> items,
                     Cost for_each_item)
    : Placement(detail::checked_state(runtime, name, items, for_each_item), nullptr) {}

Placement::Placement(std::shared_ptr<const detail::PlacementState> state, const Placement* earlier)
    : state_(std::move(state)) {
  using namespace detail;
  if (state_->items.empty()) return;
  Core& core = detail_core(state_->runtime);
  const auto pieces = std::make_shared<PieceSet>();
  pieces->name = state_->name;
  pieces->for_each_item = state_->for_each_item;
  for (std::size_t piece = 0; const Index items : state_->items) {
    pieces->items_before.push_back(pieces->items() + static_cast<double>(items));
    if (earlier != nullptr) pieces->devices.push_back(DeviceId{(*earlier)[piece++].device()});
  }
  runtime_call([&] {
    core.place(pieces);
    PerDevice<Index> items(core.device_table().size());
    for (std::size_t piece = 0; const DeviceId device : pieces->devices)
      items[device] += state_->items[piece++];
    PerDevice<std::shared_ptr<SiteState>> made(core.device_table().size());
    for (const DeviceId device : pieces->devices) {
      if (!made[device]) {
        made[device] = std::make_shared<SiteState>(
            state_->runtime, facts_of(device, items[device], core.device_table()),
            state_->for_each_item, pieces->family != nullptr ? pieces : nullptr);
      }
      sites_.push_back(Site(made[device]));
    }
  });
}

const Site& Placement::operator[](std::size_t piece) const {
  if (piece >= size()) {
    detail::refuse_placement(
        {state_->name, state_->where},
        fmt::format("it has {} pieces, and none with the number {}", size(), piece));
  }
  return sites_[piece];
}

std::optional<Placement> Placement::revised() const {
  if (!detail_core(state_->runtime).device_table().has_accelerators()) return std::nullopt;
  Placement next(state_, this);
  if (next.sites_ == sites_) return std::nullopt;
  return next;
}

}  // namespace hetra
