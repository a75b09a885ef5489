#pragma once

#include "exchange.hpp"

namespace hetra::amr {

// Gives patches their values: from their own level where it has them, else from the level above,
// interpolated in space and time. It fills ghost cells for a step, and new grids after a regrid.
class Fill : public std::enable_shared_from_this<Fill> {
 public:
  enum class Target : std::uint8_t { padded, stored };

  struct Sources {
    Arrays own;
    Arrays coarse_before;  // at the start of the coarse step
    Arrays coarse_after;
    double fraction = 1;  // of that step that has passed
  };

  struct Delivery {
    std::shared_ptr<const Fill> fill;
    std::size_t batch = 0;
    Exchange::Delivery own, coarse_before, coarse_after;
    double fraction = 1;

    void into(const Field& target, Job::Fields fields, Workspace& workspace) const;
  };

  // A new level has no `own`, and level 0 no `coarse`.
  Fill(const Layout& layout, Target target, const Layout* own, const Layout* coarse);

  // As those of an Exchange.
  Sources send(Sources sources) const;
  Delivery receive(Job& job, std::size_t batch, const Sources& sent) const;

 private:
  // A batch gathers the coarse cells around each gap into one field.
  struct Gaps {
    Site site;
    Index coarse_cells = 0;
    InterpolationList interpolations;
  };

  int components_;
  SharedExchange own_;
  SharedExchange coarse_;
  std::vector<Gaps> gaps_;
};

}  // namespace hetra::amr
