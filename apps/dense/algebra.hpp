// What tasks do on tiles, written once over any device's kernels. Tiles may be empty.
#pragma once

#include "kernels.hpp"

namespace hetra::dense {

template <class T>
class Algebra {
 public:
  using Triangle = Triangular<T>;

  explicit Algebra(Kernels<T>& kernels) : kernels_(kernels) {}

  // c = alpha a b + beta c. If `a` has no columns, beta must be 1.
  void multiply(T alpha, const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) const;
  // b = alpha a b, for a real alpha.
  void multiply(T alpha, const Triangle& a, const Tile<T>& b) const { kernels_.trmm(alpha, a, b); }
  void subtract(const Tile<T>& part, const Tile<T>& from) const {
    kernels_.combine({-1, 1, 0}, part, from);
  }
  void subtract_square(const Tile<T>& a, const Tile<T>& c) const { kernels_.syrk(a, c); }
  // b = alpha a^-1 b, and b = alpha b a^-1.
  void solve(T alpha, const Triangle& a, const Tile<T>& b) const;
  void solve_right(T alpha, const Triangle& a, const Tile<T>& b) const {
    solve(alpha, a.adjoint(), b.adjoint());
  }
  void copy(const Tile<T>& from, const Tile<T>& to) const { kernels_.combine({1, 0, 0}, from, to); }
  void fill(T value, const Tile<T>& a) const { kernels_.combine({0, 0, value}, a, a); }
  void scale(T factor, const Tile<T>& a) const { kernels_.combine({0, factor, 0}, a, a); }
  void set_scalar(T value, const Tile<T>& a) const;  // a = value I
  void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) const;
  void swap_between(const Tile<T>& a, const Tile<T>& b, const Tile<Pivot>& pivots,
                    Index first) const {
    kernels_.swap_between(a, b, pivots, first);
  }

  void cholesky(const Tile<T>& a, const Tile<Pivot>& info) const { kernels_.potrf(a, info); }
  // These take a panel with no more columns than rows.
  void lu(const Tile<T>& a, const Tile<Pivot>& pivots, Index first, Index inner) const;
  // Q = I - V t V^H, where V is what stands under the diagonal of `a`, with ones on it. `t` and
  // `work` are squares as wide as `a`.
  void qr(const Tile<T>& a, const Tile<T>& tau, const Tile<T>& t, const Tile<T>& work,
          Index inner) const;
  // c = (I - V t V^H) c. `work` has a row for each column of `v`, and the columns of `c`.
  void reflect(const Tile<T>& v, const Triangle& t, const Tile<T>& c, const Tile<T>& work) const;

 private:
  bool is_leaf(const Tile<T>& a, Index inner) const {
    return a.cols <= inner || kernels_.takes_whole_panels();
  }
  void factor_qr(const Tile<T>& a, const Tile<T>& tau, const Tile<T>& t, const Tile<T>& work,
                 Index inner) const;
  void form_triangle(const Tile<T>& v, const Tile<T>& tau, const Tile<T>& t,
                     const Tile<T>& work) const;

  Kernels<T>& kernels_;
};

// The inverse of swap_rows() with `first` 0. Only on the CPU.
template <class T>
void undo_exchanges(const Tile<T>& a, const Tile<Pivot>& pivots) {
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = pivots.rows; i-- > 0;) std::swap(a(i, j), a(pivots(i, 0) - 1, j));
  }
}

}  // namespace hetra::dense
