#include "workers/tiling_cache.hpp"

#include <algorithm>

#include "workers/chain_finder.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t most_tilings = 32;

}  // namespace

TilingCache::Answer TilingCache::tiling_for(std::span<Task* const> launches,
                                            const TileTarget& target) {
  const std::vector<Index> key = key_of_chain(launches);
  const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
    const bool may_go_on = entry.chosen.limit != TileLimit::none;
    return entry.target == target && (may_go_on || entry.key.size() == key.size()) &&
           std::ranges::mismatch(entry.key, key).in1 == entry.key.end();
  });
  if (known != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, known);
    return {known->chosen, true};
  }
  if (entries_.size() == most_tilings) entries_.pop_back();
  const ChosenTiling chosen = choose_tiling(describe_chain(launches), target);
  entries_.push_front({target, key_of_chain(launches.first(chosen.examined)), chosen});
  return {chosen, false};
}

}  // namespace hetra::detail
