#pragma once

#include "balance.hpp"
#include "law.hpp"

namespace hetra::amr {

// Gives grids to ranks, in equal parts, and then to each one's devices. Each level is cut along the
// same curve, with the devices in the same order, so a grid stays where it was, and near those
// above and below it.
class Placement {
 public:
  // With several devices, it times a step on each, unless --split static gives their shares.
  Placement(Runtime& runtime, const Law& law, const Settings& settings);

  SharedLayout lay_out(const Geometry& geometry, std::vector<Cells> grids) const;

 private:
  struct Rank {
    std::vector<Site> sites;
    std::vector<Pace> paces;
    std::vector<double> fixed_shares;
  };

  static Rank own_rank(Runtime& runtime, const Law& law, const Settings& settings);

  Layout::Shape shape_;
  std::vector<Rank> ranks_;
};

}  // namespace hetra::amr
