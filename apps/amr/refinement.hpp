#pragma once

#include <memory>
#include <vector>

#include "kernels/interpolation.hpp"
#include "layout.hpp"

namespace hetra::amr {

// Makes fine cells from coarse ones. Limiting each component does not keep a combination of them,
// such as a pressure, positive. So if the physics has a test of its states, the fine cells are
// first made in a temporary, and those of a coarse cell all get its own value if one of them fails.
class Refinement {
 public:
  Refinement() = default;
  Refinement(const Layout& layout, const Site& site, const std::vector<Interpolation>& parts);

  void run(Sequence& sequence, const Layout& layout, double time, const Field& to,
           const Field& coarse) const;

 private:
  // The fine cells of whole coarse ones, as patches without ghost cells.
  struct Trial {
    std::vector<Patch> patches;
    Batch batch;
    InterpolationList interpolations;
  };

  InterpolationList interpolations_;
  std::shared_ptr<const Trial> trial_;  // null without a test
};

}  // namespace hetra::amr
