#pragma once

#include <hetra/ownership.hpp>
#include <hetra/sparse/csr.hpp>

namespace hetra::sparse {

inline Box<1> rows_of(Share share, Index rows) {
  if (share.rank < 0 || share.rank >= share.ranks) {
    throw UsageError("a share's rank must be from 0 to one less than its ranks");
  }
  return blocks(Extent{rows}, share.ranks)[static_cast<std::size_t>(share.rank)].box;
}

}  // namespace hetra::sparse
