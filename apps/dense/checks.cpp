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
    int finite = 0;
    for (Index i = 0; i < tile.rows; ++i) {
      finite += is_finite(column[i]) ? 1 : 0;
    }
    if (finite < tile.rows) fail_not_finite(what, first + j);
  }
}

template <class T>
void require_regular(const Tile<T>& tile, Index first) {
  for (Index j = 0; j < tile.cols; ++j) {
    if (j < tile.rows && tile(j, j) == T{}) {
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
void require_definite(const Tile<T>& tile, Index first, Pivot info, bool allows_infinity) {
  for (Index j = 0; j < (info > 0 ? info : tile.cols); ++j) {
    const auto pivot = std::real(tile(j, j));
    if (allows_infinity ? std::isnan(pivot) : !std::isfinite(pivot))
      fail_not_finite("the factor", first + j);
  }
  if (info <= 0) return;
  throw Breakdown(
      fmt::format("the matrix is not positive definite: column {} has no positive pivot",
                  first + info),
      first + info);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                              \
  template void require_finite(const Tile<T>&, Index, const char*); \
  template void require_regular(const Tile<T>&, Index);             \
  template void require_definite(const Tile<T>&, Index, Pivot, bool);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
