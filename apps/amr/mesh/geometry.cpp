#include "mesh/geometry.hpp"

namespace hetra::amr {

Cells Image::part_from(const Cells& given) const {
  const Cells moved = shifted(given, part.lo - source.lo);
  return {moved.lo, each_axis([&](int d) { return step[d] == 0 ? part.hi[d] : moved.hi[d]; })};
}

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
  std::vector<Image> images{{box, box, ones}};
  for (int d = 0; d < 3; ++d) {
    const Index period = cells_.hi[d];
    if (box.lo[d] >= 0 && box.hi[d] <= period) continue;
    const bool is_periodic = domain_.is_periodic[static_cast<std::size_t>(d)];
    std::vector<Image> cut;
    for (Image image : images) {
      for (Index lo = box.lo[d]; lo < box.hi[d]; lo = image.part.hi[d]) {
        const Index start = divided_down(lo, period) * period;
        const bool is_outside = !is_periodic && start != 0;
        image.part.lo[d] = lo;
        image.part.hi[d] = std::min(box.hi[d], start + period);
        image.source.lo[d] = is_outside ? std::clamp<Index>(lo, 0, period - 1) : lo - start;
        image.source.hi[d] = is_outside ? image.source.lo[d] + 1 : image.part.hi[d] - start;
        image.step[d] = is_outside ? 0 : 1;
        cut.push_back(image);
      }
    }
    images = std::move(cut);
  }
  return images;
}

bool Geometry::is_covered(const Cells& box, const BoxIndex& by) const {
  return std::ranges::all_of(images_of(box),
                             [&](const Image& image) { return by.covers(image.source); });
}

}  // namespace hetra::amr
