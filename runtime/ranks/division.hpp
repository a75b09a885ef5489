// Which rank runs which part of a launch.
#pragma once

#include <array>
#include <memory>

#include "launch/touches.hpp"
#include "ranks/owners.hpp"

namespace hetra::detail {

// The portions of a launch are those of a Partition, carried over to its range. They are not
// listed, so that a rank pays only for those that it looks at.
class Division {
 public:
  // Where in the partition each iteration lies.
  struct Mapping {
    // A step of the range along one dimension moves so far along one of the partition's.
    struct Axis {
      int along = 0;
      Index step = 0;  // 0: the range is not cut there
      Index granule = 1;
    };

    // Each iteration is the element at its own place from `origin`.
    static Mapping direct(const Extent3& origin) { return {origin, {{{0, 1}, {1, 1}, {2, 1}}}}; }

    Extent3 origin;  // of the range's first iteration
    std::array<Axis, 3> axes;
  };

  // A launch with fewer portions lists them all.
  static constexpr std::size_t many = 32;

  Division(SharedPartition partition, const Box3& range, const Mapping& mapping, int rank);

  const Partition& partition() const { return *partition_; }
  const Box3& range() const { return range_; }
  // Of the iterations that lie in a box of the partition.
  Box3 iterations_in(const Box3& box) const;

  std::uint64_t digest() const { return digest_; }
  // The portions, up to `many`.
  const RankBoxes& first_portions() const { return first_; }
  bool has_many() const { return first_.size() == many; }
  // One rank, or several_ranks.
  RankId runs_on() const;
  const std::vector<Box3>& own() const { return own_; }
  // The one in the middle of the range.
  const Box3& typical() const { return typical_; }

 private:
  void list_first(Partition::Node node);

  SharedPartition partition_;
  Box3 range_;
  Mapping mapping_;
  std::uint64_t digest_;
  RankBoxes first_;
  std::vector<Box3> own_;
  Box3 typical_;
};

using SharedDivision = std::shared_ptr<const Division>;

// Gives each iteration to the owner of what it touches in one argument, as far as the range can be
// cut. That argument's first element has an owner.
SharedDivision divide_by_owners(const Touches& touches, const Box3& range, std::size_t argument,
                                const Owners& owners, int rank);

// Whether the iterations touch different parts of this argument, so that it can guide a division.
bool varies(const Touches& touches, const Box3& range, std::size_t argument);

// A portion with the rows around it that its rank computes too.
Box3 grown_within(const Box3& range, Box3 portion, Index overlap);

}  // namespace hetra::detail
