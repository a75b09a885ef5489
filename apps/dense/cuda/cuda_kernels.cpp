// Tile kernels on cuBLAS and cuSOLVER.
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/core.h>

#include <bit>
#include <limits>
#include <utility>

#include "cuda/elementwise.hpp"
#include "elements.hpp"
#include "kernels_by_queue.hpp"

namespace hetra::dense {
namespace {

void require(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("cuBLAS failed: {}", cublasGetStatusString(status)));
}

void require(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("cuSOLVER failed with status {}", static_cast<int>(status)));
}

// Submission has refused sizes that do not fit.
int narrow(Index value) { return static_cast<int>(value); }

// The libraries' complex types have the layout of C++'s, but are aligned to their size.
template <class T>
using Native = decltype(by_type<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
Native<T>* data_of(const Tile<T>& a) {
  return reinterpret_cast<Native<T>*>(a.data());
}

template <class T>
cublasOperation_t operation_for(const Tile<T>& a) {
  return a.is_conjugated ? CUBLAS_OP_C : a.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

cublasFillMode_t fill_for(bool is_lower) {
  return is_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

template <class T>
class CudaKernels final : public Kernels<T> {
 public:
  // The stream's context is current.
  explicit CudaKernels(CUstream stream) : elementwise_(context_, stream), work_(context_, stream) {
    cublasHandle_t blas = nullptr;
    require(cublasCreate(&blas));
    blas_.reset(blas);
    require(cublasSetStream(blas, stream));
    cusolverDnHandle_t solver = nullptr;
    require(cusolverDnCreate(&solver));
    solver_.reset(solver);
    require(cusolverDnSetStream(solver, stream));
  }

  void gemm(T alpha, const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) override {
    const auto own_alpha = std::bit_cast<Native<T>>(alpha);
    const auto own_beta = std::bit_cast<Native<T>>(beta);
    require(by_type<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm)(
        blas_.get(), operation_for(a), operation_for(b), narrow(c.rows), narrow(c.cols),
        narrow(a.cols), &own_alpha, data_of(a), narrow(a.ld), data_of(b), narrow(b.ld), &own_beta,
        data_of(c), narrow(c.ld)));
  }

  void syrk(const Tile<T>& a, const Tile<T>& c) override {
    const RealOf<T> alpha = -1;
    const RealOf<T> beta = 1;
    require(by_type<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
        blas_.get(), fill_for(!c.is_transposed), operation_for(a), narrow(c.rows), narrow(a.cols),
        &alpha, data_of(a), narrow(a.ld), &beta, data_of(c), narrow(c.ld)));
  }

  // cuBLAS writes to a third matrix, which may be `b`.
  void trmm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    triangular(by_type<T>(cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm), alpha, a, b,
               data_of(b), narrow(b.ld));
  }

  void trsm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    triangular(by_type<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm), alpha, a, b);
  }
  Index largest_trsm() const override { return std::numeric_limits<Index>::max(); }

  void combine(Combination<T> how, const Tile<T>& source, const Tile<T>& target) override {
    elementwise_.combine(how, source, target);
  }

  void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    elementwise_.swap_rows(a, pivots, first);
  }
  void swap_between(const Tile<T>& a, const Tile<T>& b, const Tile<Pivot>& pivots,
                    Index first) override {
    elementwise_.swap_between(a, b, pivots, first);
  }

  // cuSOLVER may use the other triangle as workspace, which a caller of LAPACK counts on keeping.
  // So it factorises a copy, and only the wanted triangle comes back.
  void potrf(const Tile<T>& a, const Tile<Pivot>& info) override {
    const int n = narrow(a.rows);
    int size = 0;
    require(by_type<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize,
                       cusolverDnCpotrf_bufferSize, cusolverDnZpotrf_bufferSize)(
        solver_.get(), CUBLAS_FILL_MODE_LOWER, n, data_of(a), n, &size));
    const auto [work, rest] = workspace<T>(size, a.rows * a.rows);
    const Tile<T> copy{rest, nullptr, 0, n, n, n};
    combine({1, 0, 0}, a, copy);
    require(by_type<T>(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf)(
        solver_.get(), CUBLAS_FILL_MODE_LOWER, n, data_of(copy), n, work, size, info.data()));
    // cuSOLVER leaves the root of a negative pivot, which would pass for a NaN in the input.
    elementwise_.restore_pivot(a, copy, info);
    if (a.is_conjugated) combine({1, 0, 0}, copy.conjugated(), copy);
    elementwise_.copy_lower(copy, a);
  }

  void getrf(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    int size = 0;
    require(by_type<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize,
                       cusolverDnCgetrf_bufferSize, cusolverDnZgetrf_bufferSize)(
        solver_.get(), narrow(a.rows), narrow(a.cols), data_of(a), narrow(a.ld), &size));
    const auto [work, info] = workspace<int>(size, 1 + a.cols);
    // cuSOLVER can turn a panel with a NaN into finite factors, which no check would then refuse.
    int* const has_nan = info + 1;
    elementwise_.find_nans(a, has_nan);
    require(by_type<T>(cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf, cusolverDnZgetrf)(
        solver_.get(), narrow(a.rows), narrow(a.cols), data_of(a), narrow(a.ld), work,
        pivots.data(), info));
    elementwise_.restore_nans(a, has_nan);
    elementwise_.shift(pivots, first);
  }

  void geqrf(const Tile<T>& a, const Tile<T>& tau) override {
    int size = 0;
    require(by_type<T>(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize,
                       cusolverDnCgeqrf_bufferSize, cusolverDnZgeqrf_bufferSize)(
        solver_.get(), narrow(a.rows), narrow(a.cols), data_of(a), narrow(a.ld), &size));
    const auto [work, info] = workspace<int>(size, 1);
    require(by_type<T>(cusolverDnSgeqrf, cusolverDnDgeqrf, cusolverDnCgeqrf, cusolverDnZgeqrf)(
        solver_.get(), narrow(a.rows), narrow(a.cols), data_of(a), narrow(a.ld), data_of(tau), work,
        size, info));
  }

  bool takes_whole_panels() const override { return true; }

 private:
  // cuSOLVER's workspace of `size` elements, and `more` of another type. Both are aligned as an
  // allocation is.
  template <class U>
  std::pair<Native<T>*, U*> workspace(int size, Index more) {
    const std::size_t first = (size * sizeof(T) + 255) / 256 * 256;
    std::byte* memory = work_.get(first + more * sizeof(U));
    return {reinterpret_cast<Native<T>*>(memory), reinterpret_cast<U*>(memory + first)};
  }

  void triangular(auto* routine, T alpha, const Triangular<T>& a, const Tile<T>& b, auto... more) {
    const TriangularCall call(a, b);
    const auto own_alpha = std::bit_cast<Native<T>>(alpha);
    require(routine(
        blas_.get(), call.is_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, fill_for(call.is_lower),
        call.is_adjoint ? (is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T) : CUBLAS_OP_N,
        call.has_ones ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, narrow(call.m), narrow(call.n),
        &own_alpha, data_of(a.tile), narrow(a.tile.ld), data_of(b), narrow(b.ld), more...));
  }

  gpu::Context context_;
  gpu::Elementwise<T> elementwise_;
  gpu::Workspace work_;
  gpu::Owned<cublasHandle_t, cublasDestroy> blas_{nullptr, {&context_}};
  gpu::Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_{nullptr, {&context_}};
};

}  // namespace
}  // namespace hetra::dense

extern "C" hetra::dense::Module<hetra::CudaStream>* hetra_dense_module() {
  return new hetra::dense::KernelsByQueue<hetra::CudaStream, hetra::dense::CudaKernels>;
}
