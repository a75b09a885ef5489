// cuSOLVER's whole-matrix routines, in double, on a matrix that starts and ends on the host.
#pragma once

#include <hetra/dense/blocks.hpp>

#include <cusolverDn.h>

#include <span>

#include "../race.hpp"
#include "cuda_calls.hpp"

namespace hetra::bench {

inline void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw Error(fmt::format("cuSOLVER failed with status {}", static_cast<int>(status)));
}

class CusolverRoutines {
 public:
  struct Times {
    double computing = 0;
    double with_copies = 0;
  };

  explicit CusolverRoutines(int n)
      : n_(n),
        a_(doubles(std::size_t(n) * n)),
        inverse_(doubles(std::size_t(n) * n)),
        vector_(doubles(n)),
        info_(doubles(1)) {
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle));
    handle_.reset(handle);
    int sizes[3]{};
    check(cusolverDnDpotrf_bufferSize(handle, CUBLAS_FILL_MODE_LOWER, n, a(), n, &sizes[0]));
    check(cusolverDnDgetrf_bufferSize(handle, n, n, a(), n, &sizes[1]));
    check(cusolverDnDgeqrf_bufferSize(handle, n, n, a(), n, &sizes[2]));
    work_size_ = std::ranges::max(sizes);
    work_ = doubles(work_size_);
  }

  Times run(dense::Routine routine, std::span<double> matrix) {
    const void* result = routine == dense::Routine::invert ? inverse_.get() : a_.get();
    Times times;
    times.with_copies = seconds([&] {
      check(cudaMemcpy(a(), matrix.data(), matrix.size_bytes(), cudaMemcpyHostToDevice));
      check(cudaDeviceSynchronize());
      times.computing = seconds([&] { compute(routine); });
      check(cudaMemcpy(matrix.data(), result, matrix.size_bytes(), cudaMemcpyDeviceToHost));
    });
    return times;
  }

 private:
  static GpuMemory doubles(std::size_t count) { return gpu_memory(count * sizeof(double)); }
  double* a() const { return static_cast<double*>(a_.get()); }

  void compute(dense::Routine routine) {
    auto* work = static_cast<double*>(work_.get());
    auto* pivots = static_cast<int*>(vector_.get());
    auto* info = static_cast<int*>(info_.get());
    if (routine == dense::Routine::cholesky) {
      check(cusolverDnDpotrf(handle_.get(), CUBLAS_FILL_MODE_LOWER, n_, a(), n_, work, work_size_,
                             info));
    } else if (routine == dense::Routine::qr) {
      check(cusolverDnDgeqrf(handle_.get(), n_, n_, a(), n_, static_cast<double*>(vector_.get()),
                             work, work_size_, info));
    } else {
      check(cusolverDnDgetrf(handle_.get(), n_, n_, a(), n_, work, pivots, info));
    }
    // It has no getri, so an inverse is a solve for the identity.
    if (routine == dense::Routine::invert) {
      const std::vector<double> ones(n_, 1);
      check(cudaMemset(inverse_.get(), 0, sizeof(double) * n_ * n_));
      check(cudaMemcpy2D(inverse_.get(), sizeof(double) * (n_ + 1), ones.data(), sizeof(double),
                         sizeof(double), n_, cudaMemcpyHostToDevice));
      check(cusolverDnDgetrs(handle_.get(), CUBLAS_OP_N, n_, n_, a(), n_, pivots,
                             static_cast<double*>(inverse_.get()), n_, info));
    }
    int status = 0;
    check(cudaMemcpy(&status, info, sizeof status, cudaMemcpyDeviceToHost));
    if (status != 0) throw Error(fmt::format("cuSOLVER's info is {}", status));
  }

  int n_;
  GpuMemory a_;
  GpuMemory inverse_;
  GpuMemory vector_;  // tau, or the pivots
  GpuMemory info_;
  GpuMemory work_;
  int work_size_ = 0;
  Owner<cusolverDnHandle_t, cusolverDnDestroy> handle_;
};

}  // namespace hetra::bench
