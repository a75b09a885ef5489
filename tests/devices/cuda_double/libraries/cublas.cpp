// The routines of cuBLAS that the dense module calls, on the host's BLAS.
#include <cublas_v2.h>

#include "cpu/lapack.hpp"
#include "library.hpp"

using namespace hetra::test::cuda;
namespace lapack = hetra::dense::lapack;

namespace {

cublasStatus_t status_of(bool succeeded) {
  return succeeded ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

const char* letter(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N ? "N" : operation == CUBLAS_OP_T ? "T" : "C";
}
const char* letter(cublasFillMode_t fill) { return fill == CUBLAS_FILL_MODE_LOWER ? "L" : "U"; }
const char* letter(cublasSideMode_t side) { return side == CUBLAS_SIDE_LEFT ? "L" : "R"; }
const char* letter(cublasDiagType_t diagonal) { return diagonal == CUBLAS_DIAG_UNIT ? "U" : "N"; }

// A matrix that has these rows and columns once `operation` is applied.
template <class T>
Operand before(cublasOperation_t operation, const T* a, int rows, int cols, int ld) {
  return operation == CUBLAS_OP_N ? Operand(a, rows, cols, ld) : Operand(a, cols, rows, ld);
}

// Scalars are read during the call, as in the default pointer mode.
template <class T>
cublasStatus_t gemm(const char* name, lapack::Gemm<T>* routine, cublasHandle_t handle,
                    cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k, T alpha,
                    const T* a, int lda, const T* b, int ldb, T beta, T* c, int ldc) {
  return status_of(enqueue_routine(
      name, handle, {before(on_a, a, m, k, lda), before(on_b, b, k, n, ldb), {c, m, n, ldc}}, [=] {
        routine(letter(on_a), letter(on_b), &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc, 1,
                1);
      }));
}

template <class T, class Real>
cublasStatus_t syrk(const char* name, lapack::Syrk<T>* routine, cublasHandle_t handle,
                    cublasFillMode_t fill, cublasOperation_t on_a, int n, int k, Real alpha,
                    const T* a, int lda, Real beta, T* c, int ldc) {
  return status_of(enqueue_routine(name, handle, {before(on_a, a, n, k, lda), {c, n, n, ldc}}, [=] {
    routine(letter(fill), letter(on_a), &n, &k, &alpha, a, &lda, &beta, c, &ldc, 1, 1);
  }));
}

// Both trmm and trsm. The result goes to `c`, which may be `b`.
template <class T>
cublasStatus_t triangular(const char* name, lapack::Trmm<T>* routine, cublasHandle_t handle,
                          cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t on_a,
                          cublasDiagType_t diagonal, int m, int n, T alpha, const T* a, int lda,
                          const T* b, int ldb, T* c, int ldc) {
  const int order = side == CUBLAS_SIDE_LEFT ? m : n;
  return status_of(
      enqueue_routine(name, handle, {{a, order, order, lda}, {b, m, n, ldb}, {c, m, n, ldc}}, [=] {
        for (std::ptrdiff_t j = 0; b != c && j < n; ++j) std::copy_n(b + j * ldb, m, c + j * ldc);
        routine(letter(side), letter(fill), letter(on_a), letter(diagonal), &m, &n, &alpha, a, &lda,
                c, &ldc, 1, 1, 1, 1);
      }));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return create_handle(__func__, static_cast<void*>(handle)) ? CUBLAS_STATUS_SUCCESS
                                                             : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return status_of(destroy_handle(__func__, handle));
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return status_of(set_stream(__func__, handle, stream));
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) {
  return "an error in the CUDA double";
}

#define ROUTINES(T, Real, Prefix, prefix, square)                                                  \
  cublasStatus_t cublas##Prefix##gemm_v2(                                                          \
      cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,  \
      const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {    \
    return gemm(__func__, lapack::prefix##gemm_, handle, on_a, on_b, m, n, k, *plain(alpha),       \
                plain(a), lda, plain(b), ldb, *plain(beta), plain(c), ldc);                        \
  }                                                                                                \
  cublasStatus_t cublas##Prefix##square##_v2(                                                      \
      cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t on_a, int n, int k,          \
      const Real* alpha, const T* a, int lda, const Real* beta, T* c, int ldc) {                   \
    return syrk(__func__, lapack::prefix##square##_, handle, fill, on_a, n, k, *alpha, plain(a),   \
                lda, *beta, plain(c), ldc);                                                        \
  }                                                                                                \
  cublasStatus_t cublas##Prefix##trmm_v2(                                                          \
      cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t on_a, \
      cublasDiagType_t diagonal, int m, int n, const T* alpha, const T* a, int lda, const T* b,    \
      int ldb, T* c, int ldc) {                                                                    \
    return triangular(__func__, lapack::prefix##trmm_, handle, side, fill, on_a, diagonal, m, n,   \
                      *plain(alpha), plain(a), lda, plain(b), ldb, plain(c), ldc);                 \
  }                                                                                                \
  cublasStatus_t cublas##Prefix##trsm_v2(cublasHandle_t handle, cublasSideMode_t side,             \
                                         cublasFillMode_t fill, cublasOperation_t on_a,            \
                                         cublasDiagType_t diagonal, int m, int n, const T* alpha,  \
                                         const T* a, int lda, T* b, int ldb) {                     \
    return triangular(__func__, lapack::prefix##trsm_, handle, side, fill, on_a, diagonal, m, n,   \
                      *plain(alpha), plain(a), lda, plain(b), ldb, plain(b), ldb);                 \
  }
ROUTINES(float, float, S, s, syrk)
ROUTINES(double, double, D, d, syrk)
ROUTINES(cuComplex, float, C, c, herk)
ROUTINES(cuDoubleComplex, double, Z, z, herk)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
