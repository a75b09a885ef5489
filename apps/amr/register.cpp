#include "register.hpp"

namespace hetra::amr {

Register::Register(const Layout& layout, const Edges& edges, Side side) {
  const bool is_fine = side == Side::fine;
  std::vector<std::vector<Move>> moves(layout.batches().size());
  std::vector<Index> cells(moves.size());
  for (const auto& [edge, patch] : is_fine ? edges.of_fine() : edges.of_coarse()) {
    const Cells own = shifted(edge.cells, edges.shift_of(edge.side));
    const Window kept = Window::dense(cells[patch->batch], own);
    places.push_back({own, patch->batch, kept});
    cells[patch->batch] += own.size();

    Point across;
    across[edge.axis()] = edge.is_above() ? 0 : 1;
    Point span = is_fine ? layout.geometry().ratio() : ones;
    const Point face = ((is_fine ? edge.unwrapped : edge.cells.lo) + across) * span;
    span[edge.axis()] = 1;
    moves[patch->batch].push_back({own.extent(),
                                   {kept, own.lo},
                                   {patch->padded, face},
                                   span,
                                   edge.axis(),
                                   edge.is_above() == is_fine ? 1 : -1});
  }
  faces = std::vector<MoveList>(moves.begin(), moves.end());
  sums =
      layout.make_arrays(layout.law().components, [&](std::size_t batch) { return cells[batch]; });
}

std::vector<Exchange::Demand> Register::demands() const {
  std::vector<Exchange::Demand> all;
  all.reserve(places.size());
  for (const Patch& place : places) all.push_back({place.cells, place.batch, place.stored});
  return all;
}

}  // namespace hetra::amr
