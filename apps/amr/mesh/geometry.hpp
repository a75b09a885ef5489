#pragma once

#include <vector>

#include "mesh/box_index.hpp"

namespace hetra::amr {

// A part of a box, and the cells of the domain that give it its values.
struct Image {
  Cells part;
  Cells source;  // past an outflow edge it is one cell thick, and is repeated
  Point step;    // 1, or 0 along such an axis

  // What the cells `given` of the source stand for.
  Cells part_from(const Cells& given) const;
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
  double spacing(int axis) const;
  double cell_volume() const;

  // `value` along the axes that the domain has, and `other` along z in two dimensions.
  Point along_axes(Point value, Index other) const;
  Point along_axes(Index value, Index other) const {
    return along_axes({value, value, value}, other);
  }

  std::vector<Image> images_of(const Cells& box) const;
  bool is_covered(const Cells& box, const BoxIndex& by) const;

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
