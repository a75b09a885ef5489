#include "cpu/cpu_kernels.hpp"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "cpu/lapack.hpp"
#include "cpu/serial_blas.hpp"
#include "cpu/substitution.hpp"
#include "elements.hpp"

#define LAPACK(name) \
  by_type<T>(lapack::s##name##_, lapack::d##name##_, lapack::c##name##_, lapack::z##name##_)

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

template <class T>
const char* letter_for(const Tile<T>& a) {
  return a.is_conjugated ? "C" : a.is_transposed ? "T" : "N";
}

// Whether a pivot that is more than rounding error could be subnormal.
template <class T>
bool has_tiny_column(const Tile<T>& a) {
  const auto is_tiny = [](T value) {
    using Limits = std::numeric_limits<RealOf<T>>;
    return magnitude(value) < Limits::min() / Limits::epsilon();
  };
  for (Index j = 0; j < std::min(a.rows, a.cols); ++j) {
    // The pivot of an ordinary column is among these.
    if (std::all_of(&a(j, j), &a(0, j) + a.rows, is_tiny)) return true;
  }
  return false;
}

template <class T>
class CpuKernels final : public Kernels<T> {
 public:
  void gemm(T alpha, const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) override {
    // gemm would copy all of `a` before it multiplied.
    if (c.cols == 1 && beta == T{1} && !b.is_conjugated) {
      const Tile<T> stored = a.is_transposed ? a.transposed() : a;
      return LAPACK(gemv)(letter_for(a), ByAddress(stored.rows), ByAddress(stored.cols), &alpha,
                          a.data(), ByAddress(a.ld), b.data(), ByAddress(b.row_step()), &beta,
                          c.data(), ByAddress(1), 1);
    }
    LAPACK(gemm)(letter_for(a), letter_for(b), ByAddress(c.rows), ByAddress(c.cols),
                 ByAddress(a.cols), &alpha, a.data(), ByAddress(a.ld), b.data(), ByAddress(b.ld),
                 &beta, c.data(), ByAddress(c.ld), 1, 1);
  }

  void syrk(const Tile<T>& a, const Tile<T>& c) override {
    const RealOf<T> alpha = -1;
    const RealOf<T> beta = 1;
    by_type<T>(lapack::ssyrk_, lapack::dsyrk_, lapack::cherk_, lapack::zherk_)(
        c.is_transposed ? "U" : "L", letter_for(a), ByAddress(c.rows), ByAddress(a.cols), &alpha,
        a.data(), ByAddress(a.ld), &beta, c.data(), ByAddress(c.ld), 1, 1);
  }

  void trmm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    triangular(LAPACK(trmm), alpha, a, b);
  }

  void trsm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    // The others would copy all of `a` first.
    if (b.cols == 1 && alpha == T{1} && !b.is_transposed && has_reciprocals(a)) {
      const TriangularCall call(a, b);
      return LAPACK(trsv)(call.is_lower ? "L" : "U", call.is_adjoint ? "C" : "N",
                          call.has_ones ? "U" : "N", ByAddress(b.rows), a.tile.data(),
                          ByAddress(a.tile.ld), b.data(), ByAddress(1), 1, 1, 1);
    }
    if constexpr (is_complex<T>) {
      has_reciprocals(a) ? triangular(LAPACK(trsm), alpha, a, b)
                         : substitute_by_division(alpha, a, b);
    } else {
      substitute(alpha, a, b);
    }
  }
  Index largest_trsm() const override { return is_complex<T> ? 64 : largest_substitution; }

  void combine(Combination<T> how, const Tile<T>& source, const Tile<T>& target) override {
    const auto [from, to, constant] = how;
    const bool conjugates = source.is_conjugated != target.is_conjugated;
    const Index from_step = source.row_step();
    const Index to_step = target.row_step();
    for (Index j = 0; j < target.cols; ++j) {
      const T* x = &source(0, j);
      T* y = &target(0, j);
      for (Index i = 0; i < target.rows; ++i) {
        const T read = from == T{}
                           ? T{}
                           : from * (conjugates ? conjugate(x[i * from_step]) : x[i * from_step]);
        y[i * to_step] = read + (to == T{} ? T{} : to * y[i * to_step]) + constant;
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

  void swap_between(const Tile<T>& a, const Tile<T>& b, const Tile<Pivot>& pivots,
                    Index first) override {
    std::vector<std::pair<Index, Index>> pairs;
    for (Index i = 0; i < pivots.rows; ++i) {
      const Index other = pivots(i, 0) - 1 - first;
      if (other >= 0 && other < b.rows) pairs.emplace_back(i, other);
    }
    for (Index j = 0; j < a.cols; ++j) {
      for (const auto& [i, other] : pairs) std::swap(a(i, j), b(other, j));
    }
  }

  void potrf(const Tile<T>& a, const Tile<Pivot>& info) override {
    LAPACK(potrf)(a.is_transposed ? "U" : "L", ByAddress(a.rows), a.data(), ByAddress(a.ld),
                  info.data(), 1);
  }

  // A zero pivot stays on the diagonal, where the check finds it.
  void getrf(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    int info = 0;
    // OpenBLAS's getrf multiplies by a pivot's reciprocal, even if that overflows.
    (has_tiny_column(a) ? LAPACK(getrf2) : LAPACK(getrf))(
        ByAddress(a.rows), ByAddress(a.cols), a.data(), ByAddress(a.ld), pivots.data(), &info);
    for (Index i = 0; i < pivots.rows; ++i) pivots(i, 0) += static_cast<Pivot>(first);
  }

  void geqrf(const Tile<T>& a, const Tile<T>& tau) override {
    int info = 0;
    std::vector<T> work(a.cols);
    LAPACK(geqr2)(ByAddress(a.rows), ByAddress(a.cols), a.data(), ByAddress(a.ld), tau.data(),
                  work.data(), &info);
  }

 private:
  static void triangular(lapack::Trmm<T>* routine, T alpha, const Triangular<T>& a,
                         const Tile<T>& b) {
    const TriangularCall call(a, b);
    routine(call.is_right ? "R" : "L", call.is_lower ? "L" : "U", call.is_adjoint ? "C" : "N",
            call.has_ones ? "U" : "N", ByAddress(call.m), ByAddress(call.n), &alpha, a.tile.data(),
            ByAddress(a.tile.ld), b.data(), ByAddress(b.ld), 1, 1, 1, 1);
  }
};

}  // namespace

template <class T>
void run_on_cpu(const std::function<void(Kernels<T>&)>& body) {
  const SerialBlas serial;
  CpuKernels<T> kernels;
  body(kernels);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T) template void run_on_cpu(const std::function<void(Kernels<T>&)>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense

#undef LAPACK
