// Deep halos between ranks: how far beyond its portion of a launch each rank computes as well.
// Every rank has to come to the same answer, so it goes by sizes and counts, and never by a time.
#pragma once

#include <optional>
#include <string>

#include "launch/touches.hpp"
#include "loops/halo_margins.hpp"
#include "ranks/directory.hpp"

namespace hetra::detail {

class Overlaps {
 public:
  // Without a depth, it chooses one.
  explicit Overlaps(std::optional<Index> depth) : forced_depth_(depth) {}

  // The portions of the next launch, each grown by the overlap; none if there is no overlap.
  RankBoxes grown(const Submission& submission, const Touches& touches, const RankBoxes& portions);
  // That launch has turned out to need messages.
  void note_exchange();

  // For --explain.
  std::string explanation() const;

 private:
  const std::optional<Index> forced_depth_;
  HaloMargins margins_;
  Index depth_ = 0;  // as suits the latest stencil

  // Overlaps have to keep saving exchanges. A stencil that runs only a few times gets none.
  int exchanges_to_sit_out_ = 4;
  int next_pause_ = 64;
  int stencils_ = 0;  // this and the next, since the last verdict
  int exchanges_ = 0;

  std::uint64_t all_stencils_ = 0;
  std::uint64_t all_exchanges_ = 0;
  Index deepest_ = 0;
};

}  // namespace hetra::detail
