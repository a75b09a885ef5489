#include "checks.hpp"

#include <hetra/dense/breakdown.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace hetra::dense {
namespace {

[[noreturn]] void fail_not_finite(const char* what, Index column) {
  throw Breakdown(fmt::format("column {} of {} is not finite: the input holds an infinity or a "
                              "NaN, or the values overflow this precision",
                              column + 1, what),
                  column + 1);
}

}  // namespace

template <class T>
void require_finite(const Tile<T>& tile, Index first, const char* what) {
  for (Index j = 0; j < tile.cols; ++j) {
    const T* column = &tile(0, j);
    Index finite = 0;
    for (Index i = 0; i < tile.rows; ++i) {
      finite += std::abs(column[i]) <= std::numeric_limits<T>::max() ? 1 : 0;
    }
    if (finite < tile.rows) fail_not_finite(what, first + j);
  }
}

template <class T>
void require_regular(const Tile<T>& tile, Index first) {
  for (Index j = 0; j < tile.cols; ++j) {
    if (j < tile.rows && tile(j, j) == 0) {
      throw Breakdown(
          fmt::format("the matrix is singular: column {} is zero, or a combination of those "
                      "before it",
                      first + j + 1),
          first + j + 1);
    }
    require_finite(tile.part(0, j, tile.rows, 1), first + j, "the factors");
  }
}

// Not every potrf stops at a NaN. One anywhere in a row reaches that row's diagonal.
template <class T>
void require_definite(const Tile<T>& tile, Index first, Pivot info) {
  for (Index j = 0; j < (info > 0 ? info : tile.cols); ++j) {
    if (!std::isfinite(tile(j, j))) fail_not_finite("the factor", first + j);
  }
  if (info <= 0) return;
  throw Breakdown(
      fmt::format("the matrix is not positive definite: column {} has no positive pivot",
                  first + info),
      first + info);
}

template void require_finite(const Tile<float>&, Index, const char*);
template void require_finite(const Tile<double>&, Index, const char*);
template void require_regular(const Tile<float>&, Index);
template void require_regular(const Tile<double>&, Index);
template void require_definite(const Tile<float>&, Index, Pivot);
template void require_definite(const Tile<double>&, Index, Pivot);

}  // namespace hetra::dense
