#pragma once

#include <optional>

#include "reflux_guard.hpp"

namespace hetra::amr {

// What a level gives back to the one above: its averages, and its fluxes through the edge between.
class Coupling {
 public:
  Coupling(const SharedLayout& coarse, const SharedLayout& fine)
      : Coupling(coarse, fine, Edges(*coarse, *fine)) {}

  const Register& coarse_side() const { return coarse_side_; }
  const Register& fine_side() const { return fine_side_; }

  // Averages down, and after a step replaces the coarse fluxes by the fine ones.
  void correct(const Arrays& coarse_state, const Arrays& fine_state,
               const std::optional<EndOfStep>& end) const;

 private:
  Coupling(SharedLayout coarse, const SharedLayout& fine, const Edges& edges);

  SharedLayout coarse_;
  double average_weight_;
  Register coarse_side_;
  Register fine_side_;
  Exchange averages_;
  Exchange fine_sums_;                        // into the coarse side's
  std::vector<MoveList> corrections_;         // from there into each coarse batch's state
  std::shared_ptr<const RefluxGuard> guard_;  // null if the physics allows every state
};

}  // namespace hetra::amr
