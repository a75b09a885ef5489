#pragma once

#include "tile.hpp"

namespace hetra::dense {

// The unknowns of a strip of right-hand sides then stay in the first-level cache.
inline constexpr Index largest_substitution = 192;

// b = alpha a^-1 b. OpenBLAS's trsm runs at a quarter to a half of its gemm's rate at these sizes.
template <class T>
void substitute(T alpha, const Triangular<T>& a, const Tile<T>& b);

// The fast ways multiply by the reciprocals of the diagonal, which needs them to be ordinary
// numbers.
template <class T>
bool has_reciprocals(const Triangular<T>& a) {
  for (Index i = 0; i < a.tile.rows && a.diagonal == Triangular<T>::stored; ++i) {
    const RealOf<T> size = magnitude(a.tile(i, i));
    if (!std::isnormal(size) || !std::isnormal(1 / size / (is_complex<T> ? 2 : 1))) return false;
  }
  return true;
}

// For a diagonal at either end of the exponent's range.
template <class T>
void substitute_by_division(T alpha, const Triangular<T>& a, const Tile<T>& b) {
  const auto entry = [&](Index i, Index j) {
    return a.tile.is_conjugated != b.is_conjugated ? conjugate(a.tile(i, j)) : a.tile(i, j);
  };
  const auto row_at = [&](Index step) { return a.is_lower ? step : b.rows - 1 - step; };
  for (Index j = 0; j < b.cols; ++j) {
    for (Index step = 0; step < b.rows; ++step) {
      const Index i = row_at(step);
      T sum = alpha * b(i, j);
      for (Index k = 0; k < step; ++k) sum -= entry(i, row_at(k)) * b(row_at(k), j);
      b(i, j) = sum / entry(i, i);
    }
  }
}

}  // namespace hetra::dense
