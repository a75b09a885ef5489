#include "mesh/geometry.hpp"

namespace hetra::amr {

Geometry::Geometry(const Domain& domain)
    : domain_(domain), cells_{{}, along_axes(domain.n_cell, 1)} {}

Geometry Geometry::finer(int ratio) const {
  Geometry next = *this;
  ++next.level_;
  next.ratio_ = along_axes(ratio, 1);
  next.cells_ = refined(cells_, next.ratio_);
  return next;
}

double Geometry::spacing(int axis) const {
  const auto d = static_cast<std::size_t>(axis);
  return (domain_.prob_hi[d] - domain_.prob_lo[d]) / static_cast<double>(cells_.hi[axis]);
}

double Geometry::cell_volume() const {
  return spacing(0) * spacing(1) * (dimensions() == 3 ? spacing(2) : 1);
}

Point Geometry::along_axes(Point value, Index other) const {
  if (dimensions() == 2) value[2] = other;
  return value;
}

std::vector<Image> Geometry::images_of(const Cells& box) const {
  std::vector<Image> images{{box}};
  for (int d = 0; d < 3; ++d) {
    const Index period = cells_.hi[d];
    if (box.lo[d] >= 0 && box.hi[d] <= period) continue;
    std::vector<Image> cut;
    for (Image image : images) {
      for (Index start = divided_down(box.lo[d], period) * period; start < box.hi[d];
           start += period) {
        if (start != 0 && !is_periodic(d)) continue;
        image.source.lo[d] = std::max<Index>(box.lo[d] - start, 0);
        image.source.hi[d] = std::min(box.hi[d] - start, period);
        image.shift[d] = start;
        cut.push_back(image);
      }
    }
    images = std::move(cut);
  }
  return images;
}

}  // namespace hetra::amr
