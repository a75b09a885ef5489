// How a matrix is dealt to the ranks, and the sizes that follow from its owners.
#pragma once

#include <hetra/ownership.hpp>

namespace hetra::dense {

// The ranks form a grid with this many columns. If that is all of them, each has whole columns.
int grid_columns(int ranks);

// A column's work rises and falls with its place. So the rounds go forth, back, back, forth and so
// on, as Thue and Morse's sequence does, which evens out both the slope and the curvature.
Ownership<2> deal_columns(Index rows, Index cols, Index width, int ranks);

// Along one dimension of the buffer, the largest step that meets every change of owner; 0 if there
// is none.
Index grain_of(const Ownership<2>& ownership, int dimension);

// The divisor of `grain` that is nearest to `wanted`, so that no task spans two owners. `wanted`
// itself if none is near, or if it would be below `least`.
Index block_within(Index grain, Index wanted, Index least);

}  // namespace hetra::dense
