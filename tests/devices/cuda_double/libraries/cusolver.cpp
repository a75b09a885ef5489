// The routines of cuSOLVER that the dense module calls, on the host's LAPACK.
#include <cusolverDn.h>

#include <cmath>

#include "cpu/lapack.hpp"
#include "library.hpp"

using namespace hetra::test::cuda;
namespace lapack = hetra::dense::lapack;

namespace {

cusolverStatus_t status_of(bool succeeded) {
  return succeeded ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

// Each routine spoils all of its workspace, which shows one that overlaps anything else.
int workspace_for(int cols) { return 32 * cols + 1; }

template <class T>
void spoil(T* elements, std::ptrdiff_t count) {
  std::fill_n(elements, count, T(NAN));
}

template <class T>
Operand vector_of(const T* data, int count) {
  return {data, count, 1, std::max(count, 1)};
}

// The manual lets it use the other triangle as workspace too.
template <class T>
cusolverStatus_t potrf(const char* name, lapack::Potrf<T>* routine, cusolverDnHandle_t handle,
                       cublasFillMode_t fill, int n, T* a, int lda, T* work, int size, int* info) {
  if (size < workspace_for(n)) return CUSOLVER_STATUS_INVALID_VALUE;
  const bool is_lower = fill == CUBLAS_FILL_MODE_LOWER;
  return status_of(enqueue_routine(
      name, handle, {{a, n, n, lda}, vector_of(work, size), vector_of(info, 1)}, [=] {
        spoil(work, size);
        routine(is_lower ? "L" : "U", &n, a, &lda, info, 1);
        for (std::ptrdiff_t j = 0; j < n; ++j)
          is_lower ? spoil(a + j * lda, j) : spoil(a + j * lda + j + 1, n - j - 1);
      }));
}

template <class T>
cusolverStatus_t getrf(const char* name, lapack::Getrf<T>* routine, cusolverDnHandle_t handle,
                       int m, int n, T* a, int lda, T* work, int* pivots, int* info) {
  return status_of(enqueue_routine(name, handle,
                                   {{a, m, n, lda},
                                    vector_of(work, workspace_for(n)),
                                    vector_of(pivots, std::min(m, n)),
                                    vector_of(info, 1)},
                                   [=] {
                                     spoil(work, workspace_for(n));
                                     routine(&m, &n, a, &lda, pivots, info);
                                   }));
}

template <class T>
cusolverStatus_t geqrf(const char* name, lapack::Geqr2<T>* routine, cusolverDnHandle_t handle,
                       int m, int n, T* a, int lda, T* tau, T* work, int size, int* info) {
  if (size < workspace_for(n)) return CUSOLVER_STATUS_INVALID_VALUE;
  return status_of(enqueue_routine(
      name, handle,
      {{a, m, n, lda}, vector_of(tau, std::min(m, n)), vector_of(work, size), vector_of(info, 1)},
      [=] {
        routine(&m, &n, a, &lda, tau, work, info);
        spoil(work, size);
      }));
}

cusolverStatus_t give_workspace(int cols, int* size) {
  *size = workspace_for(cols);
  return CUSOLVER_STATUS_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return create_handle(__func__, static_cast<void*>(handle)) ? CUSOLVER_STATUS_SUCCESS
                                                             : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return status_of(destroy_handle(__func__, handle));
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return status_of(set_stream(__func__, handle, stream));
}

#define ROUTINES(T, Prefix, prefix)                                                                \
  cusolverStatus_t cusolverDn##Prefix##potrf_bufferSize(cusolverDnHandle_t, cublasFillMode_t,      \
                                                        int n, T*, int, int* size) {               \
    return give_workspace(n, size);                                                                \
  }                                                                                                \
  cusolverStatus_t cusolverDn##Prefix##getrf_bufferSize(cusolverDnHandle_t, int, int n, T*, int,   \
                                                        int* size) {                               \
    return give_workspace(n, size);                                                                \
  }                                                                                                \
  cusolverStatus_t cusolverDn##Prefix##geqrf_bufferSize(cusolverDnHandle_t, int, int n, T*, int,   \
                                                        int* size) {                               \
    return give_workspace(n, size);                                                                \
  }                                                                                                \
  cusolverStatus_t cusolverDn##Prefix##potrf(cusolverDnHandle_t handle, cublasFillMode_t fill,     \
                                             int n, T* a, int lda, T* work, int size, int* info) { \
    return potrf(__func__, lapack::prefix##potrf_, handle, fill, n, plain(a), lda, plain(work),    \
                 size, info);                                                                      \
  }                                                                                                \
  cusolverStatus_t cusolverDn##Prefix##getrf(cusolverDnHandle_t handle, int m, int n, T* a,        \
                                             int lda, T* work, int* pivots, int* info) {           \
    return getrf(__func__, lapack::prefix##getrf_, handle, m, n, plain(a), lda, plain(work),       \
                 pivots, info);                                                                    \
  }                                                                                                \
  cusolverStatus_t cusolverDn##Prefix##geqrf(cusolverDnHandle_t handle, int m, int n, T* a,        \
                                             int lda, T* tau, T* work, int size, int* info) {      \
    return geqrf(__func__, lapack::prefix##geqr2_, handle, m, n, plain(a), lda, plain(tau),        \
                 plain(work), size, info);                                                         \
  }
ROUTINES(float, S, s)
ROUTINES(double, D, d)
ROUTINES(cuComplex, C, c)
ROUTINES(cuDoubleComplex, Z, z)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
