#include "ranks/partition.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>
#include <tuple>

#include "ranks/box_lists.hpp"
#include "ranks/digest.hpp"
#include "support/box_map.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

// A program that gives the same list again and again gets the same tree. Larger ones would keep
// too much memory alive.
constexpr std::size_t recent_partitions = 8;
constexpr std::size_t most_portions_kept = 16384;

std::uint64_t digest_of(const Ownership<3>& portions) {
  Digest digest;
  for (const auto& [box, rank] : portions) digest.mix(Digest::of(box, rank));
  return digest.value();
}

bool has_a_rank_twice(const Ownership<3>& portions) {
  std::vector<int> ranks(portions.size());
  std::ranges::transform(portions, ranks.begin(), &Portion<3>::rank);
  std::ranges::sort(ranks);
  return std::ranges::adjacent_find(ranks) != ranks.end();
}

// With neighbours joined that are far apart in the list. The portions do not overlap.
Ownership<3> joined(const Ownership<3>& portions, const Box3& bounds) {
  const Extent3 back{-bounds.lo[0], -bounds.lo[1], -bounds.lo[2]};
  BoxMap<std::optional<int>> owners(bounds.extent());
  for (const auto& [box, rank] : portions) owners.assign(shifted(box, back), rank);
  Ownership<3> result;
  owners.visit(shifted(bounds, back), [&](const Box3& piece, std::optional<int> rank) {
    if (rank) add_or_merge(result, {shifted(piece, bounds.lo), *rank});
  });
  return result;
}

}  // namespace

SharedPartition partition_of(const Ownership<3>& portions) {
  if (portions.size() < 2 || portions.size() > most_portions_kept)
    return std::make_shared<const Partition>(portions);
  thread_local std::array<SharedPartition, recent_partitions> recent;
  const auto found = std::find_if(recent.begin(), recent.end() - 1,
                                  [digest = digest_of(portions)](const auto& known) {
                                    return known && known->digest() == digest;
                                  });
  if (found == recent.end() - 1) *found = std::make_shared<const Partition>(portions);
  std::rotate(recent.begin(), found, found + 1);
  return recent.front();
}

Partition::Partition(const Ownership<3>& given) : digest_(digest_of(given)) {
  if (given.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(given, {}, &Portion<3>::rank);
  of_lowest_rank_ = lowest;
  of_highest_rank_ = highest;
  portions_.reserve(given.size());
  for (const Portion<3>& portion : given) {
    if (portion.box.empty()) continue;
    elements_ += portion.box.size();
    if (portions_.empty() || portions_.back().rank != portion.rank ||
        !absorb(portions_.back().box, portion.box))
      portions_.push_back(portion);
  }
  if (portions_.size() < 2) return;
  build_tree();
  overlapping_ = first_overlap();
  if (!overlapping_ && has_a_rank_twice(portions_)) {
    if (Ownership<3> fewer = joined(portions_, hull_of(root())); fewer.size() < portions_.size()) {
      portions_ = std::move(fewer);
      build_tree();
    }
    has_one_for_each_rank_ = !has_a_rank_twice(portions_);
  }
  for (const Portion<3>& portion : portions_) {
    for (int d = 0; d < 3; ++d)
      grain_[d] = std::gcd(grain_[d], portion.box.lo[d] - hull_of(root()).lo[d]);
  }
}

void Partition::build_tree() {
  hulls_.resize(portions_.size());
  sort_into_halves(root());
}

// Across the dimension along which it has the most portions.
void Partition::sort_into_halves(Node node) {
  if (node.is_leaf()) return;
  const std::span own = std::span(portions_).subspan(node.begin, node.end - node.begin);
  const std::size_t middle = node.first_half().end;
  Box3 all;
  for (const Portion<3>& portion : own) all = hull(all, portion.box);
  hulls_[middle] = all;
  const auto count_along = [&](int d) {
    double thickness = 0;
    for (const Portion<3>& portion : own) thickness += static_cast<double>(portion.box.extent()[d]);
    return static_cast<double>(all.extent()[d]) / thickness;
  };
  const std::array counts{count_along(0), count_along(1), count_along(2)};
  const auto longest = static_cast<int>(std::ranges::max_element(counts) - counts.begin());
  std::ranges::nth_element(own, own.begin() + std::ssize(own) / 2, {}, [&](const Portion<3>& each) {
    return std::tuple(each.box.lo[longest], each.box.lo[0], each.box.lo[1], each.box.lo[2]);
  });
  sort_into_halves(node.first_half());
  sort_into_halves(node.second_half());
}

std::optional<Box3> Partition::first_overlap() const {
  for (const Portion<3>& portion : portions_) {
    int meetings = 0;
    for_each_meeting(portion.box, [&](const Portion<3>& /*other*/) { ++meetings; });
    if (meetings > 1) return portion.box;
  }
  return std::nullopt;
}

std::span<const std::size_t> Partition::positions_of(int rank) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = positions_.try_emplace(rank);
  for (std::size_t at = 0; is_new && at < portions_.size(); ++at) {
    if (portions_[at].rank == rank) entry->second.push_back(at);
  }
  return entry->second;
}

std::string Partition::flaw(const Box3& whole, int dimensions, int ranks) const {
  for (const auto& portion : {of_lowest_rank_, of_highest_rank_}) {
    if (!portion || (portion->rank >= 0 && portion->rank < ranks)) continue;
    return fmt::format("{} is given to rank {}, but the ranks are 0 to {}",
                       describe(portion->box, dimensions), portion->rank, ranks - 1);
  }
  if (!portions_.empty() && !contains(whole, hull_of(root()))) {
    const auto outside = std::ranges::find_if(
        portions_, [&](const Portion<3>& portion) { return !contains(whole, portion.box); });
    return fmt::format("{} does not lie inside {}", describe(outside->box, dimensions),
                       describe(whole, dimensions));
  }
  if (overlapping_)
    return fmt::format("{} overlaps another portion", describe(*overlapping_, dimensions));
  if (elements_ == whole.size()) return {};
  return fmt::format("the portions cover {} of {} elements", elements_, whole.size());
}

}  // namespace hetra::detail
