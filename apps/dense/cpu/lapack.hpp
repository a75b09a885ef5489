// The Fortran routines of BLAS and LAPACK, which every vendor has, with 32-bit integers.
#pragma once

#include <complex>
#include <cstddef>

namespace hetra::dense::lapack {

using Int = const int*;
using Letter = const char*;
using Length = std::size_t;  // Fortran passes that of each letter after the other arguments

template <class T>
using Gemm = void(Letter, Letter, Int m, Int n, Int k, const T* alpha, const T* a, Int, const T* b,
                  Int, const T* beta, T* c, Int, Length, Length);
template <class T>
using Gemv = void(Letter, Int m, Int n, const T* alpha, const T* a, Int, const T* x, Int,
                  const T* beta, T* y, Int, Length);
// And herk, whose factors are real.
template <class T, class Real = decltype(std::abs(T{}))>
using Syrk = void(Letter, Letter, Int n, Int k, const Real* alpha, const T* a, Int,
                  const Real* beta, T* c, Int, Length, Length);
template <class T>
using Trmm = void(Letter, Letter, Letter, Letter, Int m, Int n, const T* alpha, const T* a, Int,
                  T* b, Int, Length, Length, Length, Length);
template <class T>
using Trsv = void(Letter, Letter, Letter, Int n, const T* a, Int, T* x, Int, Length, Length,
                  Length);
template <class T>
using Potrf = void(Letter, Int n, T* a, Int, int* info, Length);
template <class T>
using Getrf = void(Int m, Int n, T* a, Int, int* pivots, int* info);
template <class T>
using Geqr2 = void(Int m, Int n, T* a, Int, T* tau, T* work, int* info);

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define HETRA_DECLARE_LAPACK(T, letter, square) \
  Gemm<T> letter##gemm_;                        \
  Gemv<T> letter##gemv_;                        \
  Syrk<T> letter##square##_;                    \
  Trmm<T> letter##trmm_;                        \
  Trmm<T> letter##trsm_;                        \
  Trsv<T> letter##trsv_;                        \
  Potrf<T> letter##potrf_;                      \
  Getrf<T> letter##getrf_;                      \
  Getrf<T> letter##getrf2_;                     \
  Geqr2<T> letter##geqr2_;
extern "C" {
HETRA_DECLARE_LAPACK(float, s, syrk)
HETRA_DECLARE_LAPACK(double, d, syrk)
HETRA_DECLARE_LAPACK(std::complex<float>, c, herk)
HETRA_DECLARE_LAPACK(std::complex<double>, z, herk)
}
#undef HETRA_DECLARE_LAPACK
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace hetra::dense::lapack
