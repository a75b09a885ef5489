// Tile kernels on cuBLAS and cuSOLVER.
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/core.h>

#include <limits>
#include <memory>

#include "by_precision.hpp"
#include "cuda/elementwise.hpp"
#include "kernels_by_queue.hpp"

namespace hetra::dense {
namespace {

void require(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
}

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
gpu::Elements<T> elements_of(const Tile<T>& tile) {
  return {tile.data(), tile.row_step(), tile.col_step()};
}

template <class T>
class CudaKernels final : public Kernels<T> {
 public:
  // The stream's device is current.
  explicit CudaKernels(cudaStream_t stream) : stream_(stream) {
    require(cudaGetDevice(&device_));
    // The default pool gives its memory back at every synchronisation.
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device_};
    cudaMemPool_t pool = nullptr;
    require(cudaMemPoolCreate(&pool, &properties));
    pool_.reset(pool);
    std::uint64_t keep = UINT64_MAX;
    require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
    cublasHandle_t blas = nullptr;
    require(cublasCreate(&blas));
    blas_.reset(blas);
    require(cublasSetStream(blas, stream));
    cusolverDnHandle_t solver = nullptr;
    require(cusolverDnCreate(&solver));
    solver_.reset(solver);
    require(cusolverDnSetStream(solver, stream));
  }
  CudaKernels(const CudaKernels&) = delete;
  CudaKernels& operator=(const CudaKernels&) = delete;
  // Any thread may drop the last reference, and a handle belongs to its device.
  ~CudaKernels() override {
    int current = 0;
    cudaGetDevice(&current);
    cudaSetDevice(device_);
    solver_.reset();
    blas_.reset();
    pool_.reset();
    cudaSetDevice(current);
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
    gpu::combine(stream_, how.source_weight, how.target_weight, how.constant, elements_of(source),
                 elements_of(target), target.rows, target.cols);
    require(cudaGetLastError());
  }

  void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    gpu::swap_rows(stream_, elements_of(a), narrow(a.cols), pivots.data(), narrow(pivots.rows),
                   narrow(first));
    require(cudaGetLastError());
  }

  // cuSOLVER may use the other triangle as workspace, which a caller of LAPACK counts on keeping.
  // So it factorises a copy, and only the wanted triangle comes back.
  void potrf(const Tile<T>& a, const Tile<Pivot>& info) override {
    const int n = narrow(a.rows);
    const auto memory = temporary<T>(a.rows * a.rows);
    const Tile<T> copy{memory.get(), nullptr, 0, n, n, n};
    combine({1, 0, 0}, a, copy);
    int size = 0;
    require(by_precision<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(
        solver_.get(), CUBLAS_FILL_MODE_LOWER, n, copy.data(), n, &size));
    require(by_precision<T>(cusolverDnSpotrf, cusolverDnDpotrf)(
        solver_.get(), CUBLAS_FILL_MODE_LOWER, n, copy.data(), n, temporary<T>(size).get(), size,
        info.data()));
    gpu::copy_lower(stream_, elements_of(copy), elements_of(a), n);
    require(cudaGetLastError());
  }

  void getrf(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    int size = 0;
    require(by_precision<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld), &size));
    require(by_precision<T>(cusolverDnSgetrf, cusolverDnDgetrf)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld),
        temporary<T>(size).get(), pivots.data(), temporary<int>(1).get()));
    gpu::combine(stream_, 0, 1, narrow(first), elements_of(pivots), elements_of(pivots),
                 pivots.rows, 1);
    require(cudaGetLastError());
  }

  void geqrf(const Tile<T>& a, const Tile<T>& tau) override {
    int size = 0;
    require(by_precision<T>(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld), &size));
    require(by_precision<T>(cusolverDnSgeqrf, cusolverDnDgeqrf)(
        solver_.get(), narrow(a.rows), narrow(a.cols), a.data(), narrow(a.ld), tau.data(),
        temporary<T>(size).get(), size, temporary<int>(1).get()));
  }

  bool takes_whole_panels() const override { return true; }

 private:
  // Freed in the stream's order, so the host never waits. It comes from the tenth of the device's
  // memory that the runtime's budget leaves.
  template <class U>
  auto temporary(Index count) const {
    void* memory = nullptr;
    require(cudaMallocFromPoolAsync(&memory, std::max<Index>(count, 1) * sizeof(U), pool_.get(),
                                    stream_));
    const auto free = [stream = stream_](U* data) { cudaFreeAsync(data, stream); };
    return std::unique_ptr<U, decltype(free)>(static_cast<U*>(memory), free);
  }

  void triangular(auto* routine, T alpha, const Triangular<T>& a, const Tile<T>& b, auto... more) {
    const TriangularCall call(a, b);
    require(routine(blas_.get(), call.is_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
                    fill_for(call.is_lower), operation_for(call.is_transposed),
                    call.has_ones ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, narrow(call.m),
                    narrow(call.n), &alpha, a.tile.data(), narrow(a.tile.ld), b.data(),
                    narrow(b.ld), more...));
  }

  cudaStream_t stream_;
  int device_ = 0;
  std::unique_ptr<CUmemPoolHandle_st, decltype(&cudaMemPoolDestroy)> pool_{nullptr,
                                                                           cudaMemPoolDestroy};
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver_{nullptr,
                                                                           cusolverDnDestroy};
};

}  // namespace
}  // namespace hetra::dense

extern "C" hetra::dense::Module<hetra::CudaStream>* hetra_dense_module() {
  return new hetra::dense::KernelsByQueue<hetra::CudaStream, hetra::dense::CudaKernels>;
}
