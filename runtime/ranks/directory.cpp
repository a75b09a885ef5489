#include "ranks/directory.hpp"

#include <algorithm>
#include <array>

#include "ranks/rank_tree.hpp"

namespace hetra::detail {
namespace {

constexpr RankId with_owners = several_ranks;

std::vector<Box3> boxes_of(const RankBoxes& list) {
  std::vector<Box3> boxes(list.size());
  std::ranges::transform(list, boxes.begin(), &RankBox::box);
  return boxes;
}

// The two ends of a shipment know of different copies, so their maps cut the same elements into
// different pieces. The result depends only on the elements.
std::vector<Box3> in_standard_form(std::vector<Box3> pieces, const Extent3& extent) {
  if (pieces.size() < 2) return pieces;
  Box3 all;
  Index elements = 0;
  for (const Box3& piece : pieces) {
    all = hull(all, piece);
    elements += piece.size();
  }
  if (elements == all.size()) return {all};
  BoxMap<bool> covered(extent);
  for (const Box3& piece : pieces) covered.assign(piece, true);
  RankBoxes merged;
  covered.visit(all, [&](const Box3& piece, bool is_covered) {
    if (is_covered) add_or_merge(merged, {piece});
  });
  return boxes_of(merged);
}

// Joins the pieces of each partner, without regard to those of the others, which it does not see.
RankBoxes merged_by_partner(RankBoxes pieces) {
  if (pieces.size() < 2) return pieces;
  std::ranges::stable_sort(pieces, {}, [](const RankBox& piece) { return piece.rank.number(); });
  RankBoxes merged;
  for (const RankBox& piece : pieces) add_or_merge(merged, piece);
  return merged;
}

}  // namespace

Directory::Directory(const Extent3& extent, bool is_blank, int rank, int ranks,
                     std::uint64_t own_number)
    : number(own_number),
      rank_(rank),
      ranks_(ranks),
      extent_(extent),
      owners_(extent),
      homes_(extent, is_blank ? no_rank : every_rank),
      copies_(extent, Copies{.takes_memory = !is_blank}) {}

bool Directory::is_everywhere(const Box3& box) const {
  bool is = true;
  homes_.visit(box, [&](const Box3& /*piece*/, RankId home) {
    is = is && (home == every_rank || home == no_rank);
  });
  return is;
}

std::vector<Box3> Directory::at_home(const Box3& box) const {
  std::vector<Box3> boxes;
  owners_.visit_own(box, rank_, [&](const Box3& piece, int /*owner*/) { boxes.push_back(piece); });
  homes_.visit(box, [&](const Box3& piece, RankId home) {
    if (home == rank_) boxes.push_back(piece);
  });
  return boxes;
}

// Changing a map costs far more than looking at it, and mostly there is nothing to change.
void Directory::set_home(const Box3& box, RankId home) {
  bool moves = false;
  homes_.visit(box, [&](const Box3& /*piece*/, RankId old) { moves = moves || old != home; });
  if (moves) homes_.assign(box, home);
  const auto without_copies = [&](const Copies& old) {
    return Copies{.takes_memory = old.takes_memory || home == every_rank};
  };
  bool changes = false;
  copies_.visit(box, [&](const Box3& /*piece*/, const Copies& old) {
    changes = changes || old != without_copies(old);
  });
  if (!changes) return;
  copies_.update(box, [&](const Box3& /*piece*/, Copies& old) { old = without_copies(old); });
}

void Directory::add_holder(const Box3& box, int rank) {
  copies_.update(box, [&](const Box3& /*piece*/, Copies& copies) {
    const auto place = std::ranges::lower_bound(copies.holders, rank);
    if (place == copies.holders.end() || *place != rank) copies.holders.insert(place, rank);
    if (rank == rank_) copies.takes_memory = true;
  });
}

std::vector<Box3> Directory::missing_on(int rank, const Box3& box, bool accepts_repeats) const {
  std::vector<Box3> pieces;
  copies_.visit(box, [&](const Box3& piece, const Copies& copies) {
    const bool has_repeat = accepts_repeats && std::ranges::count(copies.repeaters, rank) > 0;
    if (!has_repeat && !std::ranges::binary_search(copies.holders, rank)) pieces.push_back(piece);
  });
  return in_standard_form(std::move(pieces), extent_);
}

void Directory::bring(const Box3& box, int reader, Shipments& shipments, bool accepts_repeats) {
  RankBoxes needed;  // with their homes
  const auto from = [&](const Box3& piece, int home) {
    if (home == reader || (reader != rank_ && home != rank_)) return;
    for (const Box3& part : missing_on(reader, piece, accepts_repeats))
      needed.push_back({part, home});
  };
  homes_.visit(box, [&](const Box3& piece, RankId home) {
    if (home.is_one()) from(piece, home.number());
    if (home != with_owners) return;
    reader == rank_ ? owners_.visit(piece, from) : owners_.visit_own(piece, rank_, from);
  });
  for (const auto& [part, home] : merged_by_partner(std::move(needed))) {
    add_holder(part, reader);
    shipments.push_back({part, home.number(), reader});
  }
}

// Down a tree from each home. A rank does not know what its children have, so it sends them all.
void Directory::broadcast(const Box3& box, Shipments& shipments) {
  RankBoxes pieces;
  const auto from = [&](const Box3& piece, int home) { add_or_merge(pieces, {piece, home}); };
  std::vector<Box3> spread;
  homes_.visit(box, [&](const Box3& piece, RankId home) {
    if (home == every_rank || home == no_rank) return;
    home.is_one() ? from(piece, home.number()) : owners_.visit(piece, from);
    spread.push_back(piece);
  });
  for (const RankBox& piece : pieces) {
    const int home = piece.rank.number();
    const TreePlace place((rank_ - home + ranks_) % ranks_, ranks_);
    if (const auto parent = place.parent()) {
      std::vector<Box3> lacking = missing_on(rank_, piece.box, false);
      Shipment& arrival =
          shipments.emplace_back(Shipment{piece.box, (home + *parent) % ranks_, rank_});
      if (lacking.size() != 1 || lacking.front() != piece.box) arrival.lacking = std::move(lacking);
    }
    for (const int child : place.children())
      shipments.push_back({piece.box, rank_, (home + child) % ranks_});
  }
  for (const Box3& piece : spread) set_home(piece, every_rank);
}

void Directory::read(const Box3& box, RankId rank, Shipments& shipments) {
  rank == every_rank ? broadcast(box, shipments) : bring(box, rank.number(), shipments, false);
}

void Directory::write(const Box3& box, RankId rank, Shipments& shipments) {
  if (rank == every_rank) return set_home(box, rank);
  if (!owners_.cover(box)) set_home(box, rank);
  write_in_portions(box);
  send_home(box, rank.number(), shipments);
}

void Directory::write_in_portions(const Box3& box) {
  owners_.visit_distributed(box, [&](const Box3& piece) { set_home(piece, with_owners); });
}

void Directory::withhold(const Box3& box, int rank) { set_home(box, rank); }

void Directory::send_home(const Box3& box, int rank, Shipments& shipments) {
  RankBoxes foreign;
  const auto to = [&](const Box3& piece, int owner) {
    if (owner != rank) foreign.push_back({piece, owner});
  };
  rank == rank_ ? owners_.visit(box, to) : owners_.visit_own(box, rank_, to);
  for (const auto& [part, owner] : merged_by_partner(std::move(foreign))) {
    add_holder(part, rank);
    shipments.push_back({part, rank, owner.number()});
  }
}

void Directory::repeat(const Box3& box, int rank) {
  copies_.update(box, [&](const Box3& /*piece*/, Copies& copies) {
    if (std::ranges::count(copies.repeaters, rank) == 0) copies.repeaters.push_back(rank);
    if (rank == rank_) copies.takes_memory = true;
  });
}

void Directory::give(const Box3& box, const SharedPartition& partition, Shipments& shipments) {
  if (!is_everywhere(box)) {
    for (const auto& [part, owner] : partition->portions())
      bring(shifted(part, box.lo), owner, shipments, false);
    for (const Box3& part : at_home(box))
      copies_.update(part, [](const Box3& /*piece*/, Copies& own) { own.takes_memory = true; });
  }
  owners_.give(box, partition);
  forget_copies(box);
}

void Directory::forget_copies(const Box3& box) {
  std::vector<Box3> written;
  owners_.visit_distributed(box, [&](const Box3& distributed) {
    homes_.visit(distributed, [&](const Box3& piece, RankId home) {
      if (home != no_rank) written.push_back(piece);
    });
  });
  for (const Box3& piece : written) set_home(piece, with_owners);
}

void Directory::hand_back(const Box3& box, Shipments& shipments) {
  forget_copies(box);
  if (owners_.cover(box)) return;
  for (const auto& [part, owner] : owners_.within(box)) {
    if (owner == no_rank) broadcast(part, shipments);
  }
}

std::vector<Box3> Directory::take_foreign(const Box3& box, Index page) {
  std::vector<Box3> used;
  copies_.visit(box, [&](const Box3& piece, const Copies& copies) {
    if (copies.takes_memory) used.push_back(piece);
  });
  // Only whole pages can be freed, so it takes all of each portion that shares a page with a copy.
  std::vector<Box3> foreign;
  for (Box3 piece : used) {
    copies_.update(piece, [](const Box3& /*piece*/, Copies& own) { own.takes_memory = false; });
    piece.lo[2] -= page;
    piece.hi[2] += page;
    owners_.visit_around(intersection(piece, box), box, [&](const Box3& part, int owner) {
      if (owner != rank_) foreign.push_back(part);
    });
  }
  std::ranges::sort(
      foreign, {}, [](const Box3& part) { return std::array{part.lo[0], part.lo[1], part.lo[2]}; });
  foreign.erase(std::unique(foreign.begin(), foreign.end()), foreign.end());
  RankBoxes merged;
  for (const Box3& part : foreign) add_or_merge(merged, {part});
  return boxes_of(merged);
}

}  // namespace hetra::detail
