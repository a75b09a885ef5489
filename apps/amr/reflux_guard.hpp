#pragma once

#include <memory>
#include <span>
#include <vector>

#include "edges.hpp"
#include "exchange.hpp"
#include "kernels/mixing.hpp"

namespace hetra::amr {

// Keeps refluxing from leaving a coarse cell in a state that the physics does not admit. That
// happens when a strong shock nears the edge of a level: the ghost cells pass on energy that the
// coarse step had predicted, and refluxing then charges a cell that never got it. Such a cell is
// mixed with the fine cells behind the face, which hold that energy. The totals stay the same.
class RefluxGuard : public std::enable_shared_from_this<RefluxGuard> {
 public:
  // An edge, and where the registers of the two sides keep its sums, from cell (0, 0, 0) on.
  struct Faces {
    Edge edge;
    Window coarse_sums;
    Window fine_sums;
  };

  RefluxGuard(const Layout& coarse, SharedLayout fine, std::span<const Faces> all);

  // Before refluxing. Where it has to, it changes the fine cells and the fine side's sums.
  void submit(const Arrays& coarse_state, const Arrays& coarse_sums, const Arrays& fine_state,
              const Arrays& fine_sums, double time) const;

 private:
  // One fine batch's faces. Its trials are patches of coarse cells, without ghost cells.
  struct Part {
    std::vector<Patch> trial_patches;
    Batch trials;
    MixingList mixings;
  };

  void mix(Sequence& sequence, const Part& part, double time,
           const MixingList::Fields& fields) const;

  Geometry coarse_geometry_;
  SharedLayout fine_;
  // Both deliver in the order of the fine side's sums.
  SharedExchange coarse_cells_;
  SharedExchange coarse_sums_;
  std::vector<Part> parts_;
};

}  // namespace hetra::amr
