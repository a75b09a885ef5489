#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "mesh/boxes.hpp"

namespace hetra::amr {

// Finds the boxes that meet another, in a time that does not grow with their number.
class BoxIndex {
 public:
  BoxIndex() = default;
  explicit BoxIndex(std::vector<Cells> boxes);

  const std::vector<Cells>& boxes() const { return boxes_; }

  // Calls visit(position, the common cells), in an order that depends only on the boxes.
  template <class Visit>
  void for_each_meeting(const Cells& box, const Visit& visit) const {
    const Cells corners = common({box.lo - bin_ + ones, box.hi}, bounds_);
    if (corners.empty()) return;
    for_each_point(coarsened(corners, bin_), [&](const Point& bin) {
      const auto found = bins_.find(key_of(bin));
      if (found == bins_.end()) return;
      for (const std::size_t position : found->second) {
        const Cells both = common(boxes_[position], box);
        if (!both.empty()) visit(position, both);
      }
    });
  }

  // These two are for boxes that are disjoint.
  bool covers(const Cells& box) const;
  std::vector<Cells> uncovered(const Cells& box) const;

 private:
  static std::uint64_t key_of(const Point& bin);

  std::vector<Cells> boxes_;
  Point bin_ = ones;  // as large as any box, which is filed under its low corner
  Cells bounds_;      // of those corners
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> bins_;
};

}  // namespace hetra::amr
