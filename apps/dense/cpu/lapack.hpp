// The Fortran routines of BLAS and LAPACK, which every vendor has, with 32-bit integers.
#pragma once

#include <cstddef>

namespace hetra::dense::lapack {

using Int = const int*;
using Letter = const char*;
using Length = std::size_t;  // Fortran passes that of each letter after the other arguments

template <class T>
using Gemm = void(Letter, Letter, Int m, Int n, Int k, const T* alpha, const T* a, Int, const T* b,
                  Int, const T* beta, T* c, Int, Length, Length);
template <class T>
using Syrk = void(Letter, Letter, Int n, Int k, const T* alpha, const T* a, Int, const T* beta,
                  T* c, Int, Length, Length);
template <class T>
using Trmm = void(Letter, Letter, Letter, Letter, Int m, Int n, const T* alpha, const T* a, Int,
                  T* b, Int, Length, Length, Length, Length);
template <class T>
using Potrf = void(Letter, Int n, T* a, Int, int* info, Length);
template <class T>
using Getrf = void(Int m, Int n, T* a, Int, int* pivots, int* info);
template <class T>
using Geqr2 = void(Int m, Int n, T* a, Int, T* tau, T* work, int* info);

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
Gemm<float> sgemm_;
Gemm<double> dgemm_;
Syrk<float> ssyrk_;
Syrk<double> dsyrk_;
Trmm<float> strmm_;
Trmm<double> dtrmm_;
Potrf<float> spotrf_;
Potrf<double> dpotrf_;
Getrf<float> sgetrf_;
Getrf<double> dgetrf_;
Getrf<float> sgetrf2_;
Getrf<double> dgetrf2_;
Geqr2<float> sgeqr2_;
Geqr2<double> dgeqr2_;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace hetra::dense::lapack
