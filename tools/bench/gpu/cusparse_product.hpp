// y = A x by cuSPARSE at its best: 32-bit indices, and the matrix analysed beforehand.
#pragma once

#include <hetra/sparse/csr.hpp>

#include <cusparse.h>

#include <utility>

#include "cuda_calls.hpp"

namespace hetra::bench {

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw Error(fmt::format("cuSPARSE: {}", cusparseGetErrorString(status)));
  }
}

class CusparseProduct {
 public:
  CusparseProduct(const sparse::Csr<double>& a, const std::vector<double>& x)
      : rows_(static_cast<std::size_t>(a.rows)),
        starts_(gpu_copy_of(narrow_starts(a))),
        columns_(gpu_copy_of(a.columns)),
        values_(gpu_copy_of(a.values)),
        x_memory_(gpu_copy_of(x)),
        y_memory_(gpu_copy_of(std::vector<double>(rows_))) {
    create(handle_, cusparseCreate);
    create(a_, cusparseCreateConstCsr, a.rows, a.cols, a.entries(), starts_.get(), columns_.get(),
           values_.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
           CUDA_R_64F);
    create(x_, cusparseCreateConstDnVec, a.cols, x_memory_.get(), CUDA_R_64F);
    create(y_, cusparseCreateDnVec, a.rows, y_memory_.get(), CUDA_R_64F);
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    workspace_ = gpu_memory(bytes);
#if CUDART_VERSION >= 12040
    call(cusparseSpMV_preprocess, workspace_.get());
#endif
  }

  void start() const { call(cusparseSpMV, workspace_.get()); }

  std::vector<double> result() const {
    std::vector<double> y(rows_);
    check(cudaMemcpy(y.data(), y_memory_.get(), rows_ * sizeof(double), cudaMemcpyDeviceToHost));
    return y;
  }

 private:
  static std::vector<std::int32_t> narrow_starts(const sparse::Csr<double>& a) {
    if (!std::in_range<std::int32_t>(a.entries())) {
      throw UsageError("the matrix has too many entries for 32-bit indices");
    }
    return {a.starts.begin(), a.starts.end()};
  }

  template <class Holder>
  static void create(Holder& holder, auto function, auto... arguments) {
    typename Holder::pointer handle = nullptr;
    check(function(&handle, arguments...));
    holder.reset(handle);
  }

  // The three SpMV functions differ only in their last parameter.
  void call(auto function, auto last) const {
    const double alpha = 1;
    const double beta = 0;
    check(function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, a_.get(), x_.get(),
                   &beta, y_.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  }

  std::size_t rows_;
  GpuMemory starts_, columns_, values_, x_memory_, y_memory_, workspace_;
  Owner<cusparseHandle_t, cusparseDestroy> handle_;
  Owner<cusparseConstSpMatDescr_t, cusparseDestroySpMat> a_;
  Owner<cusparseConstDnVecDescr_t, cusparseDestroyDnVec> x_;
  Owner<cusparseDnVecDescr_t, cusparseDestroyDnVec> y_;
};

}  // namespace hetra::bench
