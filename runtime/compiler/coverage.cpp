#include "compiler/coverage.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace hetra::detail {
namespace {

// Whether `b` always stores `distance` elements after `a` in the same row.
bool follows(const Reach& a, const Reach& b, Wide distance) {
  for (std::size_t d = 0; d < 3; ++d) {
    const Affine& x = a.indices[d].form;
    const Affine& y = b.indices[d].form;
    if (y.rest.lo - x.rest.lo != (d == 2 ? distance : 0) || x.factors != y.factors) return false;
  }
  return a.domain == b.domain;
}

// The box that a store fills if each time it writes `width` elements of a row, or none if it leaves
// gaps. There are none if each symbol moves one index, by steps that the smaller steps fill.
std::optional<Box3> filled_by(Reach store, Wide width, const Extent3& extent) {
  std::array<bool, symbols> used{};
  for (std::size_t d = 0; d < 3; ++d) {
    Estimate& index = store.indices[d];
    Wide filled = d == 2 ? width : 1;
    index.range = index.form.over(store.domain) + Interval{0, filled - 1};
    while (filled < index.range.size()) {
      const Wide before = filled;
      for (std::size_t s = 0; s < symbols; ++s) {
        const Wide step = magnitude(index.form.factors[s]);
        if (used[s] || step == 0 || step > filled) continue;
        used[s] = true;
        filled += step * (store.domain[s].size() - 1);
      }
      if (filled == before) return std::nullopt;
    }
  }
  return store.box(extent);
}

}  // namespace

bool cover(std::span<const Reach> stores, const Extent3& extent, const Box3& box) {
  std::vector<Box3> boxes;
  for (const Reach& store : stores) {
    const auto stored_at = [&](Wide distance) {
      return std::ranges::any_of(stores,
                                 [&](const Reach& b) { return follows(store, b, distance); });
    };
    if (stored_at(-1)) continue;
    Wide width = 1;
    while (stored_at(width)) ++width;
    if (const auto filled = filled_by(store, width, extent)) boxes.push_back(*filled);
  }

  // Two boxes merge where their union is a box.
  for (std::size_t a = 0; a < boxes.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const Box3 both = hull(boxes[a], boxes[b]);
      const Index shared = intersection(boxes[a], boxes[b]).size();
      if (both.size() == boxes[a].size() + boxes[b].size() - shared) boxes[a] = both;
    }
    if (contains(boxes[a], box)) return true;
  }
  return false;
}

}  // namespace hetra::detail
