// Deep halos between ranks: how far beyond its portion of a launch each rank computes as well.
// Every rank has to come to the same answer, so it goes by sizes and counts, and never by a time.
#pragma once

#include <optional>
#include <string>

#include "launch/touches.hpp"
#include "loops/halo_margins.hpp"
#include "ranks/directory.hpp"
#include "ranks/division.hpp"

namespace hetra::detail {

class Overlaps {
 public:
  // Without a depth, it chooses one.
  explicit Overlaps(std::optional<Index> depth) : forced_depth_(depth) {}

  // The rows that each rank computes beyond its portion of the next launch.
  Index next(const Submission& submission, const Touches& touches, const Division& division);
  // Something else than such a launch has written the buffer, or dropped its copies.
  void forget(std::uint64_t buffer) { margins_.forget(buffer); }
  void forget_outputs(std::span<const AccessRecord> accesses);

  // For --explain.
  std::string explanation() const;

 private:
  void note_exchange();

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
