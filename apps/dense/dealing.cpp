#include "dealing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "part.hpp"

namespace hetra::dense {

// On a square grid, a rank receives a part of each panel that falls with the root of the ranks. Up
// to eight, the taller products of whole columns gain more.
int grid_columns(int ranks) {
  if (ranks <= 8) return ranks;
  auto rows = static_cast<int>(std::sqrt(ranks));
  while (ranks % rows != 0) --rows;
  return ranks / rows;
}

Ownership<2> deal_columns(Index rows, Index cols, Index width, int ranks) {
  Ownership<2> portions;
  for (int dealt = 0; const Span column : cut({0, cols}, width)) {
    const bool goes_back = std::popcount(static_cast<unsigned>(dealt / ranks)) % 2 == 1;
    const int place = dealt++ % ranks;
    portions.push_back(
        {{{column.begin, 0}, {column.end, rows}}, goes_back ? ranks - 1 - place : place});
  }
  return portions;
}

Index grain_of(const Ownership<2>& ownership, int dimension) {
  Index grain = 0;
  for (const Portion<2>& portion : ownership) {
    const Index cut = portion.box.lo[dimension];
    if (grain == 0 || cut % grain != 0) grain = std::gcd(grain, cut);
  }
  return grain;
}

Index block_within(Index grain, Index wanted, Index least) {
  if (grain < std::max<Index>(least, 1)) return wanted;
  if (grain <= wanted) return grain;
  for (Index apart = 0; apart <= wanted; ++apart) {
    for (const Index size : {wanted + apart, wanted - apart / 2}) {
      if (size >= least && grain % size == 0) return size;
    }
  }
  return wanted;
}

}  // namespace hetra::dense
