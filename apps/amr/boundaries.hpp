#pragma once

#include <span>
#include <vector>

#include "law.hpp"
#include "window.hpp"

namespace hetra::amr {

// One component of a box of ghost cells gets value + weight * its mirror image, or the last cell.
struct RuleRow {
  TableBox box;
  detail::BoxPlace place;
  int component;
  int mirrors;
  double weight;
  double value;
};
HETRA_STRUCT(RuleRow, box, place, component, mirrors, weight, value);

// Fills the cells of some boxes that lie beyond the domain, once all of their others have values.
// The axes take turns, and each also fills what lies beyond the sides of those before it. So a
// corner follows the rule of its last axis.
class BoundaryList {
 public:
  struct Part {
    Cells cells;
    Window window;
  };

  BoundaryList() = default;
  BoundaryList(const Law& law, const Geometry& geometry, std::span<const Part> parts);

  void run(Sequence& sequence, const Law& law, const Geometry& geometry, double time,
           const Field& field) const;

 private:
  // A domain that is thinner than the ghost cells takes several, since those then mirror each
  // other.
  struct Pass {
    int axis = 0;
    BoxTable<RuleRow> rules;
    std::array<detail::StencilTable, 2> sides;
  };

  std::vector<Pass> passes_;
};

}  // namespace hetra::amr
