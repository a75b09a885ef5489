// Which rank owns each box of one buffer.
#pragma once

#include <optional>

#include "ranks/box_lists.hpp"
#include "ranks/partition.hpp"
#include "support/box_map.hpp"

namespace hetra::detail {

// A buffer that is distributed in one call shares that call's Partition with the others like it.
// One that is distributed slice by slice has a map of its own.
class Owners {
 public:
  explicit Owners(const Extent3& extent) : extent_(extent) {}

  // `partition` counts from the box's corner.
  void give(const Box3& box, SharedPartition partition);

  bool any() const { return whole_ || slices_; }
  bool cover(const Box3& box) const;
  // It changes whenever they do.
  std::uint64_t digest() const { return digest_; }
  // Of the box's first element; no_rank if that is not distributed.
  RankId of(const Box3& box) const;
  // Covers the box, with no_rank where it is not distributed.
  RankBoxes within(const Box3& box) const;
  // Covers at least the box. What nobody owns goes to the owner of its first element.
  SharedPartition partition_over(const Box3& box) const;

  // Calls visit(piece, owner) for the distributed pieces of the box.
  template <class Visit>
  void visit(const Box3& box, const Visit& visit) const {
    if (whole_) {
      whole_->for_each_meeting(
          box, [&](const Portion<3>& each) { visit(intersection(each.box, box), each.rank); });
    } else if (slices_) {
      slices_->visit(box, [&](const Box3& piece, RankId owner) {
        if (owner.is_one()) visit(piece, owner.number());
      });
    }
  }
  // The same, but only for those of one rank.
  template <class Visit>
  void visit_own(const Box3& box, int rank, const Visit& visit) const {
    if (whole_) {
      whole_->for_each_meeting(
          box, rank, [&](const Portion<3>& each) { visit(intersection(each.box, box), rank); });
      return;
    }
    this->visit(box, [&](const Box3& piece, int owner) {
      if (owner == rank) visit(piece, rank);
    });
  }
  // The same for those pieces of `box` that meet `near`. They may be cut to `near`.
  template <class Visit>
  void visit_around(const Box3& near, const Box3& box, const Visit& visit) const {
    if (!whole_) return this->visit(near, visit);
    whole_->for_each_meeting(
        near, [&](const Portion<3>& each) { visit(intersection(each.box, box), each.rank); });
  }
  // Calls visit(piece) for the distributed elements of the box, in as few pieces as it knows.
  template <class Visit>
  void visit_distributed(const Box3& box, const Visit& visit) const {
    if (whole_) return visit(box);
    this->visit(box, [&](const Box3& piece, int /*owner*/) { visit(piece); });
  }

 private:
  Extent3 extent_;
  SharedPartition whole_;
  std::optional<BoxMap<RankId>> slices_;
  std::uint64_t digest_ = 0;
};

}  // namespace hetra::detail
