#include "ranks/owners.hpp"

#include "ranks/digest.hpp"

namespace hetra::detail {

void Owners::give(const Box3& box, SharedPartition partition) {
  if (box == Box3{{}, extent_}) {
    digest_ = partition->digest();
    whole_ = std::move(partition);
    slices_.reset();
    return;
  }
  digest_ = Digest::of(digest_, box, partition->digest());
  BoxMap<RankId>& slices = slices_ ? *slices_ : slices_.emplace(extent_, no_rank);
  if (const SharedPartition before = std::exchange(whole_, nullptr)) {
    for (const auto& [part, owner] : before->portions()) slices.assign(part, owner);
  }
  for (const auto& [part, owner] : partition->portions())
    slices.assign(shifted(part, box.lo), owner);
}

bool Owners::cover(const Box3& box) const {
  Index elements = 0;
  visit_distributed(box, [&](const Box3& piece) { elements += piece.size(); });
  return elements == box.size();
}

RankId Owners::of(const Box3& box) const {
  RankId found = no_rank;
  if (box.empty()) return found;
  visit(shifted({{}, {1, 1, 1}}, box.lo), [&](const Box3& /*piece*/, int owner) { found = owner; });
  return found;
}

RankBoxes Owners::within(const Box3& box) const {
  if (!any()) return {{box, no_rank}};
  RankBoxes portions;
  if (slices_) {
    slices_->visit(box,
                   [&](const Box3& piece, RankId rank) { add_or_merge(portions, {piece, rank}); });
  } else {
    visit(box, [&](const Box3& piece, int rank) { portions.push_back({piece, rank}); });
  }
  return portions;
}

SharedPartition Owners::partition_over(const Box3& box) const {
  if (whole_) return whole_;
  const RankId first = of(box);
  Ownership<3> portions;
  for (const auto& [part, owner] : within(box))
    portions.push_back({part, (owner.is_one() ? owner : first).number()});
  return partition_of(portions);
}

}  // namespace hetra::detail
