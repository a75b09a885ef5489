// y = A x by MKL's inspector-executor, which is opened at run time.
#pragma once

#include <hetra/error.hpp>
#include <hetra/sparse/csr.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <span>
#include <string>

namespace hetra::bench {

class MklProduct {
 public:
  MklProduct(const std::string& path, const sparse::Csr<double>& a,
             std::span<const std::int32_t> starts) {
    // Its threads would otherwise spin through the next rival's turn.
    setenv("KMP_BLOCKTIME", "10", 0);
    library_ = dlopen(path.c_str(), RTLD_NOW | RTLD_DEEPBIND);
    if (library_ == nullptr) throw UsageError(dlerror());
    call("mkl_sparse_d_create_csr", &matrix_, 0, a.rows, a.cols, starts.data(), starts.data() + 1,
         a.columns.data(), a.values.data());
    call("mkl_sparse_set_mv_hint", matrix_, non_transposed, Description{}, 1'000'000);
    call("mkl_sparse_optimize", matrix_);
  }
  MklProduct(const MklProduct&) = delete;
  MklProduct& operator=(const MklProduct&) = delete;
  ~MklProduct() {
    reinterpret_cast<int (*)(void*)>(dlsym(library_, "mkl_sparse_destroy"))(matrix_);
  }

  void multiply(const double* x, double* y) const {
    call("mkl_sparse_d_mv", non_transposed, 1.0, matrix_, Description{}, x, 0.0, y);
  }

 private:
  // The values of mkl_spblas.h for a general matrix.
  static constexpr int non_transposed = 10;
  struct Description {
    int type = 20;
    int mode = 42;
    int diagonal = 50;
  };

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    void* routine = dlsym(library_, name);
    if (routine == nullptr) throw UsageError(dlerror());
    const int status = reinterpret_cast<int (*)(Arguments...)>(routine)(arguments...);
    if (status != 0) throw Error(fmt::format("{} returned {}", name, status));
  }

  void* library_ = nullptr;
  void* matrix_ = nullptr;
};

}  // namespace hetra::bench
