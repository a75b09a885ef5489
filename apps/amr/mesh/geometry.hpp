#pragma once

#include <vector>

#include "mesh/box_index.hpp"

namespace hetra::amr {

// Cells of the domain that give a part of a box its values. That part lies `shift` further on,
// which is a number of periods.
struct Image {
  Cells source;
  Point shift;
};

// The domain at the resolution of one level.
class Geometry {
 public:
  explicit Geometry(const Domain& domain);
  Geometry finer(int ratio) const;

  int level() const { return level_; }
  int dimensions() const { return domain_.dimensions; }
  const Cells& cells() const { return cells_; }
  const Point& ratio() const { return ratio_; }  // to the level above; ones for level 0
  const std::array<double, 3>& origin() const { return domain_.prob_lo; }
  bool is_periodic(int axis) const { return domain_.is_periodic[static_cast<std::size_t>(axis)]; }
  double spacing(int axis) const;
  double cell_volume() const;

  // `value` along the axes that the domain has, and `other` along z in two dimensions.
  Point along_axes(Point value, Index other) const;
  Point along_axes(Index value, Index other) const {
    return along_axes({value, value, value}, other);
  }

  // None stands for what lies beyond a side that is not periodic.
  std::vector<Image> images_of(const Cells& box) const;
  bool is_covered(const Cells& box, const auto& by) const {
    return std::ranges::all_of(images_of(box),
                               [&](const Image& image) { return by.covers(image.source); });
  }

 private:
  Domain domain_;
  int level_ = 0;
  Cells cells_;
  Point ratio_ = ones;
};

// Of each of `levels`, which have a ref_ratio.
template <class Levels>
std::vector<Geometry> geometries_of(const Domain& domain, const Levels& levels) {
  std::vector<Geometry> all{Geometry(domain)};
  while (all.size() < levels.size()) {
    all.push_back(all.back().finer(levels[all.size() - 1].ref_ratio));
  }
  return all;
}

}  // namespace hetra::amr
