// An Ownership as a tree of nested boxes, so that the portions in a box are found without looking
// at the others.
#pragma once

#include <hetra/detail/box3.hpp>
#include <hetra/ownership.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hetra::detail {

// It does not change. All ranks make the same one from the same list.
class Partition {
 public:
  // A run of portions(). That of one portion is a leaf, and any other has two halves.
  struct Node {
    std::size_t begin = 0;
    std::size_t end = 0;

    bool is_leaf() const { return end - begin == 1; }
    Node first_half() const { return {begin, (begin + end) / 2}; }
    Node second_half() const { return {(begin + end) / 2, end}; }
    // Those of the sorted `positions` that lie in it.
    std::span<const std::size_t> among(std::span<const std::size_t> positions) const {
      return {std::ranges::lower_bound(positions, begin), std::ranges::lower_bound(positions, end)};
    }
  };

  explicit Partition(const Ownership<3>& given);

  // Why these are not portions of `whole` among that many ranks; empty if they are.
  std::string flaw(const Box3& whole, int dimensions, int ranks) const;
  std::uint64_t digest() const { return digest_; }

  // None is empty, and neighbours of one rank are mostly joined.
  const Ownership<3>& portions() const { return portions_; }
  std::span<const std::size_t> positions_of(int rank) const;
  bool has_one_for_each_rank() const { return has_one_for_each_rank_; }
  // The largest step from the low corner that meets every cut along a dimension; 0 without cuts.
  Index grain(int dimension) const { return grain_[dimension]; }

  // These need a portion.
  Node root() const { return {0, portions_.size()}; }
  const Box3& hull_of(Node node) const {
    return node.is_leaf() ? portions_[node.begin].box : hulls_[node.first_half().end];
  }

  // Calls visit(portion) for each that meets the box, in the order of portions().
  template <class Visit>
  void for_each_meeting(const Box3& box, const Visit& visit) const {
    if (!portions_.empty()) descend(root(), box, nullptr, visit);
  }
  // The same for those of one rank.
  template <class Visit>
  void for_each_meeting(const Box3& box, int rank, const Visit& visit) const {
    const std::span<const std::size_t> own = positions_of(rank);
    if (!own.empty()) descend(root(), box, &own, visit);
  }

 private:
  template <class Visit>
  void descend(Node node, const Box3& box, const std::span<const std::size_t>* only,
               const Visit& visit) const {
    if (!overlap(hull_of(node), box)) return;
    const auto left = only != nullptr ? node.among(*only) : std::span<const std::size_t>();
    if (only != nullptr && left.empty()) return;
    if (left.size() == 1) node = {left.front(), left.front() + 1};
    if (node.is_leaf()) {
      if (overlap(hull_of(node), box)) visit(portions_[node.begin]);
      return;
    }
    for (const Node half : {node.first_half(), node.second_half()})
      descend(half, box, only != nullptr ? &left : nullptr, visit);
  }

  void build_tree();
  void sort_into_halves(Node node);
  std::optional<Box3> first_overlap() const;

  std::uint64_t digest_;
  Ownership<3> portions_;
  std::vector<Box3> hulls_;  // of each node that is no leaf, where its second half begins
  std::optional<Portion<3>> of_lowest_rank_;
  std::optional<Portion<3>> of_highest_rank_;
  std::optional<Box3> overlapping_;
  bool has_one_for_each_rank_ = true;
  Extent3 grain_;
  Index elements_ = 0;

  mutable std::mutex mutex_;
  mutable std::map<int, std::vector<std::size_t>> positions_;  // of the ranks that have asked
};

using SharedPartition = std::shared_ptr<const Partition>;

}  // namespace hetra::detail
