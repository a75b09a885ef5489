// A problem that takes a core microseconds is one task for each call, with its tests inside.
#pragma once

#include <hetra/dense/solver.hpp>

#include "kernels.hpp"

namespace hetra::dense {

// Under a millisecond.
inline constexpr double most_flops_for_one_task = 1.2e7;

// The sizes have been checked, and nothing is empty.
template <class T>
class Small {
 public:
  explicit Small(const detail::Factored<T>& factored) : factored_(factored) {}

  void cholesky(bool is_upper) const;
  void lu(const Buffer<Pivot>& pivots) const;
  void qr(const Buffer<T>& tau, const Matrix<T>& triangle) const;
  void invert() const;

  // Whether a solve for these right-hand sides is small too.
  bool takes(const Matrix<T>& b) const;
  void solve_by_cholesky(bool is_upper, const Matrix<T>& b) const;
  void solve_by_lu(const Buffer<Pivot>& pivots, bool is_adjoint, const Matrix<T>& b) const;
  void solve_by_qr(const Matrix<T>& triangle, const Matrix<T>& b) const;

 private:
  // `body` gets the CPU's kernels, whether to test, and a Tile for each access.
  void submit(const char* name, double flops, auto body, auto... accesses) const;

  const detail::Factored<T>& factored_;
};

}  // namespace hetra::dense
