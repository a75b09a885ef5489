#include "ranks/gpu_shares.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace hetra::detail {
namespace {

// Without repeats, in the rank's own order.
std::vector<std::string> cards_to_deal(const std::vector<GpuClaim>& claims) {
  std::vector<std::string> cards;
  for (const GpuClaim& claim : claims) {
    if (!claim.is_named && std::ranges::count(cards, claim.card) == 0) cards.push_back(claim.card);
  }
  return cards;
}

// For each rank, the cards that it is dealt.
std::vector<std::set<std::string>> deal(std::span<const std::vector<GpuClaim>> ranks) {
  std::map<std::set<std::string>, std::vector<std::size_t>> groups;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const auto cards = cards_to_deal(ranks[rank]);
    groups[{cards.begin(), cards.end()}].push_back(rank);
  }
  std::vector<std::set<std::string>> dealt(ranks.size());
  for (const auto& [seen, members] : groups) {
    // The members may number the cards differently, so the first one's order serves all.
    const auto cards = cards_to_deal(ranks[members.front()]);
    for (std::size_t turn = 0; !cards.empty() && turn < std::max(cards.size(), members.size());
         ++turn) {
      dealt[members[turn % members.size()]].insert(cards[turn % cards.size()]);
    }
  }
  return dealt;
}

}  // namespace

std::vector<std::size_t> gpu_sharers(std::span<const std::vector<GpuClaim>> ranks,
                                     std::size_t own) {
  const auto dealt = deal(ranks);
  const auto keeps = [&](std::size_t rank, const GpuClaim& claim) {
    return claim.is_named || dealt[rank].contains(claim.card);
  };
  std::map<std::string, std::size_t> users;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const GpuClaim& claim : ranks[rank]) users[claim.card] += keeps(rank, claim) ? 1 : 0;
  }
  std::vector<std::size_t> sharers;
  for (const GpuClaim& claim : ranks[own])
    sharers.push_back(keeps(own, claim) ? users[claim.card] : 0);
  return sharers;
}

}  // namespace hetra::detail
