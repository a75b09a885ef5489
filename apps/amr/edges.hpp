// Where a level ends, and the cells of the level above take over.
#pragma once

#include "routes.hpp"

namespace hetra::amr {

// Coarse cells that touch a fine box at one of its sides, and that the fine level does not cover.
struct Edge {
  int axis() const { return side / 2; }
  bool is_above() const { return side % 2 == 1; }
  // The coarse cells on the other side of the faces.
  Cells covered() const;

  Cells cells;
  Point unwrapped;  // their first, seen from the fine box
  int side = 0;
};

// The faces between two levels. A face is known by its side and its coarse cell: the faces of each
// side have a copy of the coarse domain, and the copies lie apart along z. So they can be indexed
// and exchanged as cells are.
//
// Each list is in the order of the sides. So a cell in a corner gets its corrections in the same
// order, and has the same bits, however the levels are cut into patches and ranks.
class Edges {
 public:
  // Those of one patch.
  struct Faces {
    Edge edge;  // not `unwrapped`, for a coarse patch
    const Patch* patch = nullptr;
  };

  Edges(const Layout& coarse, const Layout& fine);

  const std::vector<Faces>& of_fine() const { return of_fine_; }
  const std::vector<Faces>& of_coarse() const { return of_coarse_; }
  // From the coarse patches to the fine ones.
  const std::optional<Routes>& routes() const { return routes_; }
  Point shift_of(int side) const { return {0, 0, side * height_}; }

  // Those of other ranks that may share a coarse cell with one of of_fine().
  std::vector<Edge> foreign_nearby() const;

 private:
  std::vector<Edge> around(const Cells& fine_box) const;
  void add_coarse(const Cells& cells, int side);

  const Layout& coarse_;
  const Layout& fine_;
  Index height_;
  std::vector<Faces> of_fine_;
  std::vector<Faces> of_coarse_;
  std::optional<Routes> routes_;
};

}  // namespace hetra::amr
