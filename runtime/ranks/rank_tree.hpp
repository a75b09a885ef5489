#pragma once

#include <array>
#include <optional>
#include <span>

namespace hetra::detail {

// One place in a binary tree over the numbers from 0 to count - 1, with 0 at its root. Each subtree
// is a run of numbers that begins with its own root. So no rank has more than three partners,
// neighbours mostly share a subtree, and a reduction combines its parts in their order.
class TreePlace {
 public:
  TreePlace(int place, int count) {
    int root = 0;
    int end = count;
    const auto second_child = [&] { return (root + end + 2) / 2; };
    while (root != place) {
      parent_ = root;
      if (const int second = second_child(); place >= second) {
        root = second;
      } else {
        ++root;
        end = second;
      }
    }
    for (const int child : {root + 1, second_child()}) {
      if (child < end) children_[count_++] = child;
    }
  }

  std::optional<int> parent() const { return parent_; }
  std::span<const int> children() const { return std::span(children_).first(count_); }

 private:
  std::optional<int> parent_;
  std::array<int, 2> children_{};
  std::size_t count_ = 0;
};

}  // namespace hetra::detail
