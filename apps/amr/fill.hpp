#pragma once

#include "boundaries.hpp"
#include "exchange.hpp"
#include "refinement.hpp"

namespace hetra::amr {

// Gives patches their values: from their own level where it has them, else from the level above,
// interpolated in space and time, and beyond the domain from its boundaries. It fills ghost cells
// for a step, and new grids after a regrid.
class Fill : public std::enable_shared_from_this<Fill> {
 public:
  enum class Target : std::uint8_t { padded, stored };

  struct Sources {
    Arrays own;
    // At the start and the end of the coarse step. At either of those times the other is not
    // needed.
    Arrays coarse_before;
    Arrays coarse_after;
    double fraction = 1;  // of that step that has passed
    double time = 0;
  };

  struct Delivery {
    std::shared_ptr<const Fill> fill;
    std::size_t batch = 0;
    Exchange::Delivery own, coarse_before, coarse_after;
    double fraction = 1;
    double time = 0;

    void into(Sequence& sequence, const Field& target, const Locals& locals) const;
  };

  // A new level has no `own`, and level 0 no `coarse`.
  Fill(SharedLayout layout, Target target, const Layout* own, const Layout* coarse);

  // As those of an Exchange. Sources holds what they return.
  Arrays send_own(const Arrays& own) const { return own_ ? own_->send(own) : Arrays{}; }
  Arrays send_coarse(const Arrays& coarse) const {
    return coarse_ ? coarse_->send(coarse) : Arrays{};
  }
  Delivery receive(Accesses& accesses, std::size_t batch, const Sources& sent) const;

 private:
  // What a batch's own level cannot give it. The coarse cells around each gap are gathered into one
  // field.
  struct Rest {
    Index coarse_cells = 0;
    BoundaryList coarse_boundaries;
    Refinement refinement;
    BoundaryList boundaries;
  };

  SharedLayout layout_;
  std::optional<Geometry> coarse_geometry_;
  std::optional<Exchange> own_;
  std::optional<Exchange> coarse_;
  std::vector<Rest> rests_;
};

}  // namespace hetra::amr
