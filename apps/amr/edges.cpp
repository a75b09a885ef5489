#include "edges.hpp"

namespace hetra::amr {

std::vector<Edge> edges_between(const Layout& coarse, const Layout& fine) {
  const Point& ratio = fine.geometry().ratio();
  std::vector<Edge> edges;
  for (int side = 0; side < 2 * fine.geometry().dimensions(); ++side) {
    for (const Patch& patch : fine.patches()) {
      const int axis = side / 2;
      const bool is_above = side % 2 == 1;
      Cells layer = coarsened(patch.cells, ratio);
      layer.lo[axis] = is_above ? layer.hi[axis] : layer.lo[axis] - 1;
      layer.hi[axis] = layer.lo[axis] + 1;
      const std::vector<Image> images = coarse.geometry().images_of(layer);
      if (images.empty()) continue;
      const Image& image = images[0];
      for (const Cells& gap : fine.index().uncovered(refined(image.source, ratio))) {
        coarse.index().for_each_meeting(
            coarsened(gap, ratio), [&](std::size_t at, const Cells& cells) {
              edges.push_back(
                  {&coarse.patches()[at], &patch, cells, cells.lo + image.shift, axis, is_above});
            });
      }
    }
  }
  return edges;
}

}  // namespace hetra::amr
