// Deep halos. Where neighbours have to exchange a halo, they take more rows than they need. In the
// next launches each then also computes the other's nearest rows, ever fewer of them, and needs no
// exchange until those are used up.
//
// This only advises. Whoever runs the launches still fetches whatever turns out to be missing.
#pragma once

#include <span>
#include <unordered_map>

#include "loops/step.hpp"

namespace hetra::detail {

class HaloMargins {
 public:
  struct Advice {
    Index overlap = 0;  // positions to compute beyond each end of a part
    int exchanged = 0;  // buffers
    double bytes = 0;   // that cross one boundary in one direction
  };

  // For the next launch. `depth` is the overlap that an exchange provides for.
  Advice next(std::span<const LoopAccess> accesses, Index depth);
  // Something else has written it.
  void forget(std::uint64_t buffer) { margins_.erase(buffer); }

 private:
  struct Margin {
    double rows = 0;              // that a part holds beyond its band
    std::uint64_t exchanges = 0;  // that there had been when it last changed
  };

  std::unordered_map<std::uint64_t, Margin> margins_;  // by buffer
  std::uint64_t exchanges_ = 0;
  int launches_without_halo_ = 0;
};

}  // namespace hetra::detail
