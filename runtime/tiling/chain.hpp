// A chain is a sequence of launches on the CPU that wait for nothing but each other. This describes
// one without naming tasks or memory, so that tests can make their own.
#pragma once

#include <vector>

#include "compiler/stencil.hpp"

namespace hetra::detail {

struct ChainLaunch {
  Box3 range;
  int rank = 1;
  Stencil accesses;  // in the coordinates of the buffers

  // A sum has the same bits only if it runs in the same pieces. These are where they start along
  // `piece_dimension`, and where the last one ends. Empty for any other launch.
  std::vector<Index> piece_starts;
  int piece_dimension = 0;
  // Its bits depend on where its last dimension is cut.
  bool keeps_rows = false;
};

struct Chain {
  std::vector<ChainLaunch> launches;
  std::vector<std::size_t> element_sizes;  // for each buffer
};

}  // namespace hetra::detail
