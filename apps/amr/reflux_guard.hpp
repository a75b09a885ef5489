#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/mixing.hpp"
#include "register.hpp"

namespace hetra::amr {

struct EndOfStep {
  double time = 0;
  // Written by a task that throws if the step has spoilt a cell. What must not go on then reads it.
  Buffer<char> soundness;
};

// Keeps refluxing from leaving a coarse cell in a state that the physics does not admit. That
// happens when a strong shock nears the edge of a level: the ghost cells pass on energy that the
// coarse step had predicted, and refluxing then charges a cell that never got it. Such a cell is
// mixed with the fine cells behind the face, which hold that energy. The totals stay the same.
class RefluxGuard : public std::enable_shared_from_this<RefluxGuard> {
 public:
  RefluxGuard(const Layout& coarse, SharedLayout fine, const Edges& edges,
              const Register& coarse_side, const Register& fine_side);

  // Before refluxing. Where it has to, it changes the fine cells and the fine side's sums.
  void submit(const Arrays& coarse_state, const Arrays& coarse_sums, const Arrays& fine_state,
              const Arrays& fine_sums, const EndOfStep& end) const;

 private:
  // One fine batch's faces. Its trials are patches of coarse cells, without ghost cells.
  struct Part {
    std::vector<Patch> trial_patches;
    Batch trials;
    MixingList mixings;
    Array failures;  // one number
  };

  void require_no_failures(const EndOfStep& end) const;
  void mix(Sequence& sequence, const Part& part, double time,
           const MixingList::Fields& fields) const;

  Geometry coarse_geometry_;
  SharedLayout fine_;
  // Both deliver in the order of the fine side's sums.
  Exchange coarse_cells_;
  Exchange coarse_sums_;
  std::vector<Part> parts_;
};

}  // namespace hetra::amr
