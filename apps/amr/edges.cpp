#include "edges.hpp"

namespace hetra::amr {

Cells Edge::covered() const {
  Point first = unwrapped;
  first[axis()] += is_above() ? -1 : 1;
  return {first, first + cells.extent()};
}

Edges::Edges(const Layout& coarse, const Layout& fine)
    : coarse_(coarse), fine_(fine), height_(coarse.geometry().cells().hi[2] + 1) {
  if (!fine.law().refluxes) return;
  const auto faces_of = [&](const Cells& box) {
    std::vector<Image> faces;
    for (const Edge& edge : around(box)) faces.push_back({edge.cells, shift_of(edge.side)});
    return faces;
  };
  const auto neighbours_of = [&](const Cells& box) {
    return refined(grown(box, fine.geometry().along_axes(1, 0)), fine.geometry().ratio());
  };
  routes_ = routes_between(coarse, fine, {faces_of, neighbours_of});

  for (const Patch& patch : fine.patches()) {
    for (const Edge& edge : around(patch.cells)) {
      of_fine_.push_back({edge, &patch});
      add_coarse(edge.cells, edge.side);
    }
  }
  if (routes_) {
    for (const auto& [rank, boxes] : routes_->out) {
      for (const Cells& faces : boxes) {
        const auto side = static_cast<int>(faces.lo[2] / height_);
        add_coarse(shifted(faces, Point{} - shift_of(side)), side);
      }
    }
  }
  for (auto* list : {&of_fine_, &of_coarse_})
    std::ranges::stable_sort(*list, {}, [](const Faces& faces) { return faces.edge.side; });
}

void Edges::add_coarse(const Cells& cells, int side) {
  coarse_.index().for_each_meeting(cells, [&](std::size_t at, const Cells& own) {
    of_coarse_.push_back({{own, {}, side}, &coarse_.patches()[at]});
  });
}

std::vector<Edge> Edges::around(const Cells& fine_box) const {
  const Point& ratio = fine_.geometry().ratio();
  std::vector<Edge> edges;
  for (int side = 0; side < 2 * fine_.geometry().dimensions(); ++side) {
    const int axis = side / 2;
    Cells layer = coarsened(fine_box, ratio);
    layer.lo[axis] = side % 2 == 1 ? layer.hi[axis] : layer.lo[axis] - 1;
    layer.hi[axis] = layer.lo[axis] + 1;
    for (const Image& image : coarse_.geometry().images_of(layer)) {
      for (const Cells& gap : fine_.gaps_in(refined(image.source, ratio))) {
        const Cells cells = coarsened(gap, ratio);
        edges.push_back({cells, cells.lo + image.shift, side});
      }
    }
  }
  return edges;
}

std::vector<Edge> Edges::foreign_nearby() const {
  const Geometry& geometry = fine_.geometry();
  std::vector<Cells> nearby;
  for (const Cells& own : fine_.territory()) {
    for (const Image& image :
         geometry.images_of(grown(own, geometry.along_axes(2, 0) * geometry.ratio()))) {
      fine_.grids()->for_each_foreign(
          image.source, [&](int /*rank*/, const Cells& cells) { nearby.push_back(cells); });
    }
  }
  std::vector<Edge> edges;
  for (const Cells& box : disjoint_union(std::move(nearby)))
    std::ranges::copy(around(box), std::back_inserter(edges));
  return edges;
}

}  // namespace hetra::amr
