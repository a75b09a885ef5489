// The compiled side of Placement.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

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
  std::vector<Segment> runs;  // of the pieces, for each rank
};

namespace {

[[noreturn]] void refuse_placement(const Label& name, std::string_view cause) {
  throw UsageError(
      fmt::format("{}: the placement '{}': {}", describe(name.where), name.name, cause));
}

// Runs that are as near to equal as whole pieces allow.
std::vector<Segment> equal_runs(std::span<const Index> items, int ranks) {
  double total = 0;
  for (const Index own : items) total += static_cast<double>(own);
  std::vector<Segment> runs(static_cast<std::size_t>(ranks));
  std::size_t rank = 0;
  double due = total / ranks;
  for (Index piece = 0; const Index own : items) {
    while (due < static_cast<double>(own) / 2 && rank + 1 < runs.size()) {
      runs[++rank] = {piece, piece};
      due += total / ranks;
    }
    runs[rank].end = ++piece;
    due -= static_cast<double>(own);
  }
  return runs;
}

std::shared_ptr<const PlacementState> checked_state(Runtime& runtime, const Label& name,
                                                    std::span<const Index> items, Cost each) {
  if (std::ranges::any_of(items, [](Index own) { return own <= 0; }))
    refuse_placement(name, "each piece needs at least one item");
  if (each.flops < 0 || each.bytes < 0 || !std::isfinite(each.flops + each.bytes))
    refuse_placement(name, "the cost of an item must be finite, and not negative");
  return std::make_shared<PlacementState>(PlacementState{runtime,
                                                         std::string(name.name),
                                                         name.where,
                                                         each,
                                                         {items.begin(), items.end()},
                                                         equal_runs(items, runtime.ranks())});
}

// One for each of the pieces.
std::vector<SiteFacts> facts_of(const PieceSet& pieces, int rank, DeviceTable& devices) {
  PerDevice<SiteFacts> sites(devices.size());
  for (std::size_t piece = 0; const DeviceId device : pieces.devices) {
    const DeviceInfo& info = devices[device].info();
    const auto items =
        static_cast<Index>(pieces.items_before[piece + 1] - pieces.items_before[piece]);
    sites[device] = {rank,
                     number_of(device),
                     info.kind,
                     info.index,
                     devices.budget(device),
                     sites[device].items + items,
                     info.compute_units};
    ++piece;
  }
  std::vector<SiteFacts> facts;
  facts.reserve(pieces.count());
  for (const DeviceId device : pieces.devices) facts.push_back(sites[device]);
  return facts;
}

}  // namespace
}  // namespace detail

Placement::Placement(Runtime& runtime, detail::Label name, std::span<const Index> items,
                     Cost for_each_item)
    : Placement(detail::checked_state(runtime, name, items, for_each_item), nullptr) {}

Placement::Placement(std::shared_ptr<const detail::PlacementState> state, const Placement* earlier)
    : state_(std::move(state)) {
  using namespace detail;
  const auto& [runtime, name, where, for_each_item, items, runs] = *state_;
  Core& core = *runtime.core_;
  const auto pieces = std::make_shared<PieceSet>();
  pieces->name = name;
  pieces->for_each_item = for_each_item;
  const Segment own = runs[static_cast<std::size_t>(runtime.rank())];
  for (auto piece = static_cast<std::size_t>(own.begin); std::cmp_less(piece, own.end); ++piece) {
    pieces->items_before.push_back(pieces->items() + static_cast<double>(items[piece]));
    if (earlier != nullptr) pieces->devices.push_back(DeviceId{(*earlier)[piece].device()});
  }
  const Core::JobSurvey& job = core.survey_job(where);
  std::vector<SiteFacts> facts;
  const auto decide = [&, rank = runtime.rank()] {
    runtime_call([&] {
      if (!own.empty()) core.place(pieces);
      facts = facts_of(*pieces, rank, core.device_table());
    });
  };
  std::vector<std::vector<SiteFacts>> of_ranks;
  if (job.has_accelerators) {
    runtime.together(decide, where);
    of_ranks = runtime.all_gather(facts, where);
  } else {
    decide();
    // All of them have only a CPU, so there is nothing to ask.
    for (const Segment& run : runs) {
      const Index sum = std::reduce(items.begin() + run.begin, items.begin() + run.end);
      of_ranks.emplace_back(run.size(), SiteFacts{.rank = static_cast<int>(of_ranks.size()),
                                                  .items = sum,
                                                  .cores = job.cores[of_ranks.size()]});
    }
  }

  std::map<std::pair<int, int>, Site> made;
  for (const std::vector<SiteFacts>& of_rank : of_ranks) {
    for (const SiteFacts& site : of_rank) {
      auto found = made.find({site.rank, site.device});
      if (found == made.end()) {
        const bool is_timed = site.rank == runtime.rank() && pieces->family != nullptr;
        const Site fresh(
            std::make_shared<SiteState>(runtime, site, for_each_item, is_timed ? pieces : nullptr));
        found = made.emplace(std::pair(site.rank, site.device), fresh).first;
      }
      sites_.push_back(found->second);
    }
  }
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
  if (!state_->runtime.core_->survey_job(state_->where).has_accelerators) return std::nullopt;
  Placement next(state_, this);
  if (next.sites_ == sites_) return std::nullopt;
  return next;
}

}  // namespace hetra
