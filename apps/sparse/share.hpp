#pragma once

#include <hetra/ownership.hpp>
#include <hetra/sparse/csr.hpp>

#include <algorithm>

namespace hetra::sparse {

inline Box<1> rows_of(Share share, Index rows) {
  if (share.rank < 0 || share.rank >= share.ranks) {
    throw UsageError("a share's rank must be from 0 to one less than its ranks");
  }
  if (share.neighbours < 0) throw UsageError("a share cannot have fewer than 0 neighbours");
  const Ownership<1> all = blocks(Extent{rows}, share.ranks);
  const auto box_of = [&](Index rank) {
    return all[static_cast<std::size_t>(std::clamp<Index>(rank, 0, share.ranks - 1))].box;
  };
  return {box_of(Index{share.rank} - share.neighbours).lo,
          box_of(Index{share.rank} + share.neighbours).hi};
}

}  // namespace hetra::sparse
