// Tile kernels on cuBLAS and cuSOLVER.
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/core.h>

#include <limits>
#include <utility>

#include "by_precision.hpp"
#include "cuda/elementwise.hpp"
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

cublasOperation_t operation_for(bool is_transposed) {
  return is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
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
    require(by_precision<T>(cublasSgemm, cublasDgemm)(
        blas_.get(), operation_for(a.is_transposed), operation_for(b.is_transposed), narrow(c.rows),
        narrow(c.cols), narrow(a.cols), &alpha, a.data(), narrow(a.ld), b.data(), narrow(b.ld),
        &beta, c.data(), narrow(c.ld)));
  }

  void syrk(const Tile<T>& a, const Tile<T>& c) override {
    const T alpha = -1;
    const T beta = 1;
    require(by_precision<T>(cublasSsyrk, cublasDsyrk)(
        blas_.get(), fill_for(!c.is_transposed), operation_for(a.is_transposed), narrow(c.rows),
        narrow(a.cols), &alpha, a.data(), narrow(a.ld), &beta, c.data(), narrow(c.ld)));
  }

  // cuBLAS writes to a third matrix, which may be `b`.
  void trmm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    triangular(by_precision<T>(cublasStrmm, cublasDtrmm), alpha, a, b, b.data(), narrow(b.ld));
  }

  void trsm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    triangular(by_precision<T>(cublasStrsm, cublasDtrsm), alpha, a, b);
  }
  Index largest_trsm() const override { return std::numeric_limits<Index>::max(); }

  void combine(Combination<T> how, const Tile<T>& source, const Tile<T>& target) override {
    elementwise_.combine(how, source, target);
  }

  void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    elementwise_.swap_rows(a, pivots, first);
  }

  // cuSOLVER may use the other triangle as workspace, which a caller of LAPACK counts on keeping.
  // So it factorises a copy, and only the wanted triangle comes back.
  void potrf(const Tile<T>& a, const Tile<Pivot>& info) override {
    const int n = narrow(a.rows);
    int size = 0;
    require(by_precision<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(
        solver_.get(), CUBLAS_FILL_MODE_LOWER, n, a.data(), n, &size));
    const auto [work, rest] = workspace<T>(size, a.rows * a.rows);
    const Tile<T> copy{rest, nullptr, 0, n, n, n};
    combine({1, 0, 0}, a, copy);
    require(by_precision<T>(cusolverDnSpotrf, cusolverDnDpotrf)(
        solver_.get(), CUBLAS_FILL_MODE_LOWER, n, copy.data(), n, work, size, info.data()));
    elementwise_.copy_lower(copy, a);
  }

  void getrf(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    int size = 0;
    require(by_precision<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld), &size));
    const auto [work, info] = workspace<int>(size, 1);
    require(by_precision<T>(cusolverDnSgetrf, cusolverDnDgetrf)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld), work, pivots.data(),
        info));
    elementwise_.shift(pivots, first);
  }

  void geqrf(const Tile<T>& a, const Tile<T>& tau) override {
    int size = 0;
    require(by_precision<T>(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld), &size));
    const auto [work, info] = workspace<int>(size, 1);
    require(by_precision<T>(cusolverDnSgeqrf, cusolverDnDgeqrf)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld), tau.data(), work,
        size, info));
  }

  bool takes_whole_panels() const override { return true; }

 private:
  // cuSOLVER's workspace of `size` elements, and `more` of another type. Both are aligned as an
  // allocation is.
  template <class U>
  std::pair<T*, U*> workspace(int size, Index more) {
    const std::size_t first = (size * sizeof(T) + 255) / 256 * 256;
    std::byte* memory = work_.get(first + more * sizeof(U));
    return {reinterpret_cast<T*>(memory), reinterpret_cast<U*>(memory + first)};
  }

  void triangular(auto* routine, T alpha, const Triangular<T>& a, const Tile<T>& b, auto... more) {
    const TriangularCall call(a, b);
    require(routine(blas_.get(), call.is_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
                    fill_for(call.is_lower), operation_for(call.is_transposed),
                    call.has_ones ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, narrow(call.m),
                    narrow(call.n), &alpha, a.tile.data(), narrow(a.tile.ld), b.data(),
                    narrow(b.ld), more...));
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
