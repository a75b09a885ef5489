#pragma once

#include "edges.hpp"
#include "exchange.hpp"

namespace hetra::amr {

// For each batch on one side of an edge between levels, what its fluxes add to the coarse cells
// outside that edge.
struct Register {
  enum class Side : std::uint8_t { coarse, fine };

  Register(const Layout& layout, const Edges& edges, Side side);

  // Of all of its faces, into arrays that are laid out as `sums`.
  std::vector<Exchange::Demand> demands() const;

  std::vector<Patch> places;  // of each of that side's Edges::Faces, in `sums`
  std::vector<MoveList> faces;
  Arrays sums;  // none for a batch without such faces
};

}  // namespace hetra::amr
