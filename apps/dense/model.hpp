// Predicts the time of a factorisation from the devices' rooflines. docs/dense.md has the method.
#pragma once

#include <hetra/dense/blocks.hpp>
#include <hetra/roofline.hpp>

#include <vector>

namespace hetra::dense {

// About a millisecond of one core.
inline constexpr double least_flops_for_model = 2e7;
inline constexpr Index usual_inner = 8;

class Model {
 public:
  // Each rank is taken to have these devices, and messages to be free.
  Model(const Problem& problem, std::vector<Roofline> rooflines, int ranks);

  std::vector<Index> outer_sizes() const;
  Index best_inner(Index outer) const;
  // With the best inner block, if that is 0.
  Prediction predict(Blocks blocks) const;

 private:
  double seconds(Blocks blocks) const;

  Problem problem_;
  std::vector<Roofline> rooflines_;
  int ranks_;
};

}  // namespace hetra::dense
