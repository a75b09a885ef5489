#include "mesh/cluster.hpp"

#include <cstdlib>
#include <span>
#include <tuple>

namespace hetra::amr {
namespace {

Cells bounds_of(std::span<const Point> tags) {
  Cells bounds{tags[0], tags[0]};
  for (const Point& tag : tags) {
    bounds.lo = each_axis([&](int d) { return std::min(bounds.lo[d], tag[d]); });
    bounds.hi = each_axis([&](int d) { return std::max(bounds.hi[d], tag[d] + 1); });
  }
  return bounds;
}

struct Cut {
  bool is_hole = false;
  Index sharpness = 0;  // of an inflection in the counts of tags
  Index thinner_side = 0;
  int axis = 0;
  Index at = 0;

  auto merit() const { return std::tuple(is_hole, sharpness, thinner_side); }
};

Cut best_cut(std::span<const Point> tags, const Cells& bounds) {
  Cut best;
  for (int axis = 0; axis < 3; ++axis) {
    const Index length = bounds.extent()[axis];
    std::vector<Index> counts(static_cast<std::size_t>(length));
    for (const Point& tag : tags) ++counts[static_cast<std::size_t>(tag[axis] - bounds.lo[axis])];
    const Index* const count = counts.data();
    const auto bend = [&](Index i) { return count[i - 1] - 2 * count[i] + count[i + 1]; };
    for (Index i = 1; i < length; ++i) {
      Cut cut{count[i] == 0, 0, std::min(i, length - i), axis, bounds.lo[axis] + i};
      // Slivers off a long box would make the work quadratic in its length.
      const bool is_inside = cut.thinner_side >= std::max<Index>(2, length / 8);
      if (!cut.is_hole && is_inside && bend(i - 1) * bend(i) < 0) {
        cut.sharpness = std::abs(bend(i - 1) - bend(i));
      }
      if (cut.merit() > best.merit()) best = cut;
    }
  }
  return best;
}

}  // namespace

std::vector<Cells> clustered(std::vector<Point> tags, double efficiency,
                             const std::function<bool(const Cells&)>& is_allowed) {
  std::vector<Cells> boxes;
  std::vector<std::span<Point>> open;
  if (!tags.empty()) open.emplace_back(tags);
  while (!open.empty()) {
    const std::span<Point> cluster = open.back();
    open.pop_back();
    const Cells bounds = bounds_of(cluster);
    const Point size = bounds.extent();
    const double volume = static_cast<double>(size[0] * size[1]) * static_cast<double>(size[2]);
    if (static_cast<double>(cluster.size()) >= efficiency * volume && is_allowed(bounds)) {
      boxes.push_back(bounds);
    } else if (cluster.size() > 1) {
      const Cut cut = best_cut(cluster, bounds);
      const auto above = std::partition(cluster.begin(), cluster.end(),
                                        [&](const Point& tag) { return tag[cut.axis] < cut.at; });
      open.emplace_back(cluster.begin(), above);
      open.emplace_back(above, cluster.end());
    }
  }
  return boxes;
}

}  // namespace hetra::amr
