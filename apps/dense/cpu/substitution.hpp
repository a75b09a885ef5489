#pragma once

#include "tile.hpp"

namespace hetra::dense {

// The unknowns of a strip of right-hand sides then stay in the first-level cache.
inline constexpr Index largest_substitution = 192;

// b = alpha a^-1 b. OpenBLAS's trsm runs at a quarter to a half of its gemm's rate at these sizes.
template <class T>
void substitute(T alpha, const Triangular<T>& a, const Tile<T>& b);

}  // namespace hetra::dense
