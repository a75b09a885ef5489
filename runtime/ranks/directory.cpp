#include "ranks/directory.hpp"

#include <bit>
#include <ranges>

namespace hetra::detail {
namespace {

// A BoxMap cuts a box wherever its neighbours differ, and a message should not follow that.
template <class Item, class IsAlike>
void add_or_merge(std::vector<Item>& items, const Item& item, const IsAlike& is_alike) {
  constexpr std::size_t recent = 8;
  for (Item& other : items | std::views::reverse | std::views::take(recent)) {
    if (is_alike(other) && absorb(other.box, item.box)) return;
  }
  items.push_back(item);
}

void add_shipment(Shipments& shipments, const Shipment& shipment) {
  add_or_merge(shipments, shipment, [&](const Shipment& other) {
    return other.from == shipment.from && other.to == shipment.to;
  });
}

}  // namespace

bool absorb(Box3& box, const Box3& other) {
  const Box3 both = hull(box, other);
  if (overlap(box, other) || both.size() != box.size() + other.size()) return false;
  box = both;
  return true;
}

Directory::Directory(const Extent3& extent, bool is_blank, int ranks, std::uint64_t own_number)
    : number(own_number),
      ranks_(ranks),
      extent_(extent),
      holders_(extent, RankSet(is_blank ? no_rank : every_rank)) {}

RankId Directory::owner_of(const Box3& box) const {
  RankId owner = no_rank;
  if (!owners_ || box.empty()) return owner;
  owners_->visit(shifted({{}, {1, 1, 1}}, box.lo),
                 [&](const Box3& /*piece*/, RankId rank) { owner = rank; });
  return owner;
}

RankBoxes Directory::ownership(const Box3& box) const {
  if (!owners_) return {{box, no_rank}};
  RankBoxes portions;
  owners_->visit(box, [&](const Box3& piece, RankId rank) {
    add_or_merge(portions, {piece, rank}, [&](const auto& other) { return other.rank == rank; });
  });
  return portions;
}

// Its parent in a binomial tree, so that a box which all ranks read spreads in log P steps.
int Directory::source_for(const RankSet& holders, int rank) const {
  const int first = holders.first().number();
  const auto distance = static_cast<unsigned>((rank - first + ranks_) % ranks_);
  const int parent = (first + static_cast<int>(distance - std::bit_floor(distance))) % ranks_;
  return holders.serves(parent) ? parent : first;
}

void Directory::bring(const Box3& box, int rank, Shipments& shipments, bool accepts_repeats) {
  const auto lacks = [&](const RankSet& holders) {
    return !holders.serves(rank) && !(accepts_repeats && holders.has_repeated(rank));
  };
  Shipments own;
  holders_.visit(box, [&](const Box3& piece, const RankSet& holders) {
    if (lacks(holders)) add_shipment(own, {piece, source_for(holders, rank), rank});
  });
  if (own.empty()) return;
  holders_.update(box, [&](const Box3& /*piece*/, RankSet& holders) {
    if (lacks(holders)) holders.add(rank);
  });
  shipments.insert(shipments.end(), own.begin(), own.end());
}

bool Directory::is_everywhere(const Box3& box) const {
  bool is = true;
  holders_.visit(box, [&](const Box3& /*piece*/, const RankSet& holders) {
    is = is && !holders.first().is_one();
  });
  return is;
}

void Directory::read(const Box3& box, RankId rank, Shipments& shipments) {
  if (rank != every_rank) return bring(box, rank.number(), shipments);
  if (is_everywhere(box)) return;
  for (int each = 0; each < ranks_; ++each) bring(box, each, shipments);
  holders_.update(box, [](const Box3& /*piece*/, RankSet& holders) {
    if (holders.first().is_one()) holders = RankSet(every_rank);
  });
}

void Directory::write(const Box3& box, RankId rank, Shipments& shipments) {
  holders_.assign(box, RankSet(rank));
  if (!owners_ || rank == every_rank) return;
  Shipments own;
  owners_->visit(box, [&](const Box3& piece, RankId owner) {
    if (owner != no_rank && owner != rank)
      add_shipment(own, {piece, rank.number(), owner.number()});
  });
  for (const Shipment& shipment : own) {
    RankSet both(shipment.to);
    both.add(shipment.from);
    holders_.assign(shipment.box, both);
    shipments.push_back(shipment);
  }
}

void Directory::repeat(const Box3& box, int rank) {
  holders_.update(box, [&](const Box3& /*piece*/, RankSet& holders) {
    if (!holders.serves(rank) && !holders.has_repeated(rank)) holders.add_repeater(rank);
  });
}

void Directory::give(const Box3& box, int owner, Shipments& shipments) {
  if (!owners_) owners_.emplace(extent_, no_rank);
  bring(box, owner, shipments);
  owners_->assign(box, owner);
  forget_copies(box);
}

void Directory::forget_copies(const Box3& box) {
  if (!owners_) return;
  owners_->visit(box, [&](const Box3& owned, RankId owner) {
    if (owner == no_rank) return;
    holders_.update(owned, [&](const Box3& /*piece*/, RankSet& holders) {
      if (holders.first() != no_rank) holders = RankSet(owner);
    });
  });
}

void Directory::hand_back(const Box3& box, Shipments& shipments) {
  forget_copies(box);
  for (const auto& [part, owner] : ownership(box)) {
    if (owner == no_rank) read(part, every_rank, shipments);
  }
}

}  // namespace hetra::detail
