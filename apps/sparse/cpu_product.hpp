#pragma once

#include <hetra/sparse/csr.hpp>
#include <hetra/view.hpp>

#include "diagonals.hpp"
#include "scattered.hpp"

namespace hetra::sparse {

// Products with the best instructions that the processor has.
template <Scalar T>
class CpuProduct {
 public:
  explicit CpuProduct(const Csr<T>& csr) : csr_(csr) {}

  void use(std::optional<Diagonals<T>> diagonals) { diagonals_ = std::move(diagonals); }
  bool has_diagonals() const { return diagonals_.has_value(); }

  // Those rows of y = alpha A x + beta y. It does not read y if beta is 0.
  void update(const Box<1>& rows, T alpha, const T* x, T beta, T* y) const;
  // Those rows of y = A x. Returns their part of the real part of conj(x) . y.
  double multiply_and_dot(const Box<1>& rows, const T* x, T* y) const;
  // Those rows of y = x + weight scales (b - A x), element by element.
  void relax(const Box<1>& rows, T weight, const T* scales, const T* b, const T* x, T* y) const;
  // Those rows of y = b - A x.
  void residual(const Box<1>& rows, const T* b, const T* x, T* y) const;
  // Those elements of Y = A X.
  void multiply_several(const Box<2>& chunk, const View<const T, 2>& x, const View<T, 2>& y) const;

 private:
  void multiply(Index first, Index end, const T* x, T* sums) const;
  void multiply_csr(Index first, Index end, const T* x, T* sums) const;

  const Csr<T>& csr_;
  Index rows_fetching_x_ = rows_that_fetch_x(csr_);
  std::optional<Diagonals<T>> diagonals_;
};

}  // namespace hetra::sparse
