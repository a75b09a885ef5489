#include "cpu/cpu_kernels.hpp"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "by_precision.hpp"
#include "cpu/lapack.hpp"
#include "cpu/serial_blas.hpp"
#include "cpu/substitution.hpp"

namespace hetra::dense {
namespace {

// Fortran takes every argument by its address. Submission has refused sizes that do not fit.
class ByAddress {
 public:
  explicit ByAddress(Index value) : value_(static_cast<int>(value)) {}
  operator const int*() const { return &value_; }

 private:
  int value_;
};

const char* letter_for(bool is_transposed) { return is_transposed ? "T" : "N"; }

// Whether a pivot that is more than rounding error could be subnormal.
template <class T>
bool has_tiny_column(const Tile<T>& a) {
  const auto is_tiny = [](T value) {
    return std::abs(value) < std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  };
  for (Index j = 0; j < a.cols; ++j) {
    // The pivot of an ordinary column is among these.
    if (std::all_of(&a(j, j), &a(0, j) + a.rows, is_tiny)) return true;
  }
  return false;
}

template <class T>
class CpuKernels final : public Kernels<T> {
 public:
  void gemm(T alpha, const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) override {
    by_precision<T>(lapack::sgemm_, lapack::dgemm_)(
        letter_for(a.is_transposed), letter_for(b.is_transposed), ByAddress(c.rows),
        ByAddress(c.cols), ByAddress(a.cols), &alpha, a.data(), ByAddress(a.ld), b.data(),
        ByAddress(b.ld), &beta, c.data(), ByAddress(c.ld), 1, 1);
  }

  void syrk(const Tile<T>& a, const Tile<T>& c) override {
    const T alpha = -1;
    const T beta = 1;
    by_precision<T>(lapack::ssyrk_, lapack::dsyrk_)(
        c.is_transposed ? "U" : "L", letter_for(a.is_transposed), ByAddress(c.rows),
        ByAddress(a.cols), &alpha, a.data(), ByAddress(a.ld), &beta, c.data(), ByAddress(c.ld), 1,
        1);
  }

  void trmm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    const TriangularCall call(a, b);
    by_precision<T>(lapack::strmm_, lapack::dtrmm_)(
        call.is_right ? "R" : "L", call.is_lower ? "L" : "U", letter_for(call.is_transposed),
        call.has_ones ? "U" : "N", ByAddress(call.m), ByAddress(call.n), &alpha, a.tile.data(),
        ByAddress(a.tile.ld), b.data(), ByAddress(b.ld), 1, 1, 1, 1);
  }

  void trsm(T alpha, const Triangular<T>& a, const Tile<T>& b) override { substitute(alpha, a, b); }
  Index largest_trsm() const override { return largest_substitution; }

  void combine(Combination<T> how, const Tile<T>& source, const Tile<T>& target) override {
    const auto [from, to, constant] = how;
    const Index from_step = source.row_step();
    const Index to_step = target.row_step();
    for (Index j = 0; j < target.cols; ++j) {
      const T* x = &source(0, j);
      T* y = &target(0, j);
      for (Index i = 0; i < target.rows; ++i) {
        y[i * to_step] = (from == 0 ? 0 : from * x[i * from_step]) +
                         (to == 0 ? 0 : to * y[i * to_step]) + constant;
      }
    }
  }

  // The rows are scattered, so those of the next column are fetched ahead.
  void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    const Pivot* rows = pivots.data();
    for (Index j = 0; j < a.cols; ++j) {
      T* column = &a(0, j);
      const T* next = j + 1 < a.cols ? column + a.ld : column;
      for (Index i = 0; i < pivots.rows; ++i) {
        const Index other = rows[i] - 1 - first;
        __builtin_prefetch(next + other, 1, 2);
        std::swap(column[i], column[other]);
      }
    }
  }

  void potrf(const Tile<T>& a, const Tile<Pivot>& info) override {
    by_precision<T>(lapack::spotrf_, lapack::dpotrf_)(
        a.is_transposed ? "U" : "L", ByAddress(a.rows), a.data(), ByAddress(a.ld), info.data(), 1);
  }

  // A zero pivot stays on the diagonal, where the check finds it.
  void getrf(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    int info = 0;
    // OpenBLAS's getrf multiplies by a pivot's reciprocal, even if that overflows.
    (has_tiny_column(a) ? by_precision<T>(lapack::sgetrf2_, lapack::dgetrf2_)
                        : by_precision<T>(lapack::sgetrf_, lapack::dgetrf_))(
        ByAddress(a.rows), ByAddress(a.cols), a.data(), ByAddress(a.ld), pivots.data(), &info);
    for (Index i = 0; i < pivots.rows; ++i) pivots(i, 0) += static_cast<Pivot>(first);
  }

  void geqrf(const Tile<T>& a, const Tile<T>& tau) override {
    int info = 0;
    std::vector<T> work(a.cols);
    by_precision<T>(lapack::sgeqr2_, lapack::dgeqr2_)(ByAddress(a.rows), ByAddress(a.cols),
                                                      a.data(), ByAddress(a.ld), tau.data(),
                                                      work.data(), &info);
  }
};

}  // namespace

template <class T>
void run_on_cpu(const std::function<void(Kernels<T>&)>& body) {
  const SerialBlas serial;
  CpuKernels<T> kernels;
  body(kernels);
}

template void run_on_cpu(const std::function<void(Kernels<float>&)>&);
template void run_on_cpu(const std::function<void(Kernels<double>&)>&);

}  // namespace hetra::dense
