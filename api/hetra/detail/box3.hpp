// Below the templates every box has three dimensions. One of lower rank fills the last of them,
// so dimension d of rank R is dimension 3 - R + d here, and the others span [0, 1).
#pragma once

#include <hetra/box.hpp>

namespace hetra::detail {

using Extent3 = Extent<3>;
using Box3 = Box<3>;

template <int Rank>
constexpr Extent3 pad(const Extent<Rank>& extent, Index filler = 1) {
  Extent3 result{filler, filler, filler};
  for (int d = 0; d < Rank; ++d) result[3 - Rank + d] = extent[d];
  return result;
}

template <int Rank>
constexpr Box3 pad(const Box<Rank>& box) {
  return {pad(box.lo, 0), pad(box.hi, 1)};
}

template <int Rank>
constexpr Extent<Rank> unpad(const Extent3& extent) {
  Extent<Rank> result;
  for (int d = 0; d < Rank; ++d) result[d] = extent[3 - Rank + d];
  return result;
}

template <int Rank>
constexpr Box<Rank> unpad(const Box3& box) {
  return {unpad<Rank>(box.lo), unpad<Rank>(box.hi)};
}

constexpr Box3 intersection(Box3 a, const Box3& b) {
  for (int d = 0; d < 3; ++d) {
    if (b.lo[d] > a.lo[d]) a.lo[d] = b.lo[d];
    if (b.hi[d] < a.hi[d]) a.hi[d] = b.hi[d];
  }
  return a;
}

constexpr bool overlap(const Box3& a, const Box3& b) { return !intersection(a, b).empty(); }

constexpr bool contains(const Box3& outer, const Box3& inner) {
  return inner.empty() || intersection(outer, inner) == inner;
}

// The smallest box that contains both.
constexpr Box3 hull(Box3 a, const Box3& b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  for (int d = 0; d < 3; ++d) {
    if (b.lo[d] < a.lo[d]) a.lo[d] = b.lo[d];
    if (b.hi[d] > a.hi[d]) a.hi[d] = b.hi[d];
  }
  return a;
}

constexpr Box3 shifted(Box3 box, const Extent3& by) {
  for (int d = 0; d < 3; ++d) {
    box.lo[d] += by[d];
    box.hi[d] += by[d];
  }
  return box;
}

// How many elements lie before `at`, given the stride of each dimension.
constexpr Index offset_of(const Extent3& at, const Extent3& strides) {
  return at[0] * strides[0] + at[1] * strides[1] + at[2];
}

constexpr Extent3 dense_strides(const Extent3& extent) {
  return {extent[1] * extent[2], extent[2], 1};
}

}  // namespace hetra::detail
