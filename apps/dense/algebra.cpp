#include "algebra.hpp"

#include <algorithm>

namespace hetra::dense {
namespace {

// About half, in whole units, so that the leaves of a recursion are full.
Index half_of(Index size, Index unit) { return std::max(unit, (size / unit + 1) / 2 * unit); }

}  // namespace

template <class T>
void Algebra<T>::multiply(T alpha, const Tile<T>& a, const Tile<T>& b, T beta,
                          const Tile<T>& c) const {
  if (c.empty() || a.empty()) return;
  if (c.is_transposed) {
    kernels_.gemm(conjugate(alpha), b.adjoint(), a.adjoint(), conjugate(beta), c.adjoint());
  } else {
    kernels_.gemm(alpha, a, b, beta, c);
  }
}

template <class T>
void Algebra<T>::solve(T alpha, const Triangle& a, const Tile<T>& b) const {
  if (b.empty()) return;
  if (b.rows <= kernels_.largest_trsm()) return kernels_.trsm(alpha, a, b);
  const Index solved = half_of(b.rows, 16);
  const Index rest = b.rows - solved;
  const Index solved_at = a.is_lower ? 0 : rest;
  const Index rest_at = a.is_lower ? solved : 0;
  const Tile<T> x = b.below(solved_at).top(solved);
  const Tile<T> y = b.below(rest_at).top(rest);
  solve(alpha, a.corner(solved_at, solved), x);
  multiply(-1, a.tile.part(rest_at, solved_at, rest, solved), x, alpha, y);
  solve(1, a.corner(rest_at, rest), y);
}

template <class T>
void Algebra<T>::set_scalar(T value, const Tile<T>& a) const {
  fill(0, a);
  fill(value, a.diagonal());
}

template <class T>
void Algebra<T>::swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) const {
  if (!a.empty() && !pivots.empty()) kernels_.swap_rows(a, pivots, first);
}

template <class T>
void Algebra<T>::lu(const Tile<T>& a, const Tile<Pivot>& pivots, Index first, Index inner) const {
  if (is_leaf(a, inner)) return kernels_.getrf(a, pivots, first);
  const Index half = half_of(a.cols, inner);
  const Tile<T> left = a.left(half);
  const Tile<T> right = a.right_of(half);
  lu(left, pivots.top(half), first, inner);
  swap_rows(right, pivots.top(half), first);
  solve(1, Triangle::lower(left.top(half), Triangle::ones), right.top(half));
  multiply(-1, left.below(half), right.top(half), 1, right.below(half));
  lu(right.below(half), pivots.below(half), first + half, inner);
  swap_rows(left.below(half), pivots.below(half), first + half);
}

template <class T>
void Algebra<T>::reflect(const Tile<T>& v, const Triangle& t, const Tile<T>& c,
                         const Tile<T>& work) const {
  const Index count = v.cols;
  const Triangle head = Triangle::lower(v.top(count), Triangle::ones);
  copy(c.top(count), work);
  kernels_.trmm(1, head.adjoint(), work);
  multiply(1, v.below(count).adjoint(), c.below(count), 1, work);
  kernels_.trmm(1, t, work);
  multiply(-1, v.below(count), work, 1, c.below(count));
  kernels_.trmm(1, head, work);
  subtract(work, c.top(count));
}

// With D = diag(tau) and S the part of V^H V above its diagonal, (I + D S) t = D. That needs no
// division by tau, which can be 0, and only a few calls however wide `v` is. `t` starts as zeros.
template <class T>
void Algebra<T>::form_triangle(const Tile<T>& v, const Tile<T>& tau, const Tile<T>& t,
                               const Tile<T>& work) const {
  const Index count = v.cols;
  const Triangle head = Triangle::lower(v.top(count), Triangle::ones);
  set_scalar(1, work);
  kernels_.trmm(1, head, work);
  kernels_.trmm(1, head.adjoint(), work);
  multiply(1, v.below(count).adjoint(), v.below(count), 1, work);
  copy(tau, t.diagonal());
  kernels_.trmm(1, Triangle::upper(t), work);
  solve(1, {work, false, Triangle::ones}, t);
}

template <class T>
void Algebra<T>::qr(const Tile<T>& a, const Tile<T>& tau, const Tile<T>& t, const Tile<T>& work,
                    Index inner) const {
  fill(0, t);
  factor_qr(a, tau, t, work, inner);
}

// Elmroth and Gustavson's recursion.
template <class T>
void Algebra<T>::factor_qr(const Tile<T>& a, const Tile<T>& tau, const Tile<T>& t,
                           const Tile<T>& work, Index inner) const {
  if (is_leaf(a, inner)) {
    kernels_.geqrf(a, tau);
    return form_triangle(a, tau, t, work.part(0, 0, a.cols, a.cols));
  }
  const Index half = half_of(a.cols, inner);
  const Index rest = a.cols - half;
  const Tile<T> left = a.left(half);
  const Tile<T> right = a.right_of(half).below(half);
  const Triangle t_left = Triangle::upper(t).corner(0, half);
  const Triangle t_right = Triangle::upper(t).corner(half, rest);
  const Tile<T> between = t.part(0, half, half, rest);
  factor_qr(left, tau.top(half), t_left.tile, work, inner);
  reflect(left, t_left.adjoint(), a.right_of(half), between);
  factor_qr(right, tau.below(half), t_right.tile, work, inner);

  // between = -t_left V_left^H V_right t_right
  copy(left.part(half, 0, rest, half).adjoint(), between);
  kernels_.trmm(1, Triangle::lower(right.top(rest), Triangle::ones).adjoint(), between.adjoint());
  multiply(1, left.below(a.cols).adjoint(), right.below(rest), 1, between);
  kernels_.trmm(-1, t_left, between);
  kernels_.trmm(1, t_right.adjoint(), between.adjoint());
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T) template class Algebra<T>;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
