// The kernels that cuBLAS lacks.
#pragma once

#include "cuda/context.hpp"
#include "kernels.hpp"

namespace hetra::dense::gpu {

// NVRTC compiles them for the context's GPU, which must be current for every call.
template <class T>
class Elementwise {
 public:
  Elementwise(const Context& context, CUstream stream);

  void combine(Combination<T> how, const Tile<T>& source, const Tile<T>& target) const;
  void copy_lower(const Tile<T>& source, const Tile<T>& target) const;
  void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) const;
  void swap_between(const Tile<T>& a, const Tile<T>& b, const Tile<Pivot>& pivots,
                    Index first) const;
  void shift(const Tile<Pivot>& pivots, Index by) const;
  // `has_nan` has an int for each column. The second puts a NaN on the diagonal of those columns.
  void find_nans(const Tile<T>& a, int* has_nan) const;
  void restore_nans(const Tile<T>& a, const int* has_nan) const;
  // If Cholesky has failed, the factor gets the pivot that was not positive, as in LAPACK.
  void restore_pivot(const Tile<T>& a, const Tile<T>& factor, const Tile<Pivot>& info) const;

 private:
  CUfunction function(const char* name) const;
  template <class... Arguments>
  void launch(CUfunction kernel, Index blocks, Arguments... arguments) const;

  CUstream stream_;
  Owned<CUmodule, cuModuleUnload> module_;
  CUfunction combine_ = function("combine");
  CUfunction copy_lower_ = function("copy_lower");
  CUfunction swap_rows_ = function("swap_rows");
  CUfunction swap_between_ = function("swap_between");
  CUfunction shift_ = function("shift");
  CUfunction find_nans_ = function("find_nans");
  CUfunction restore_nans_ = function("restore_nans");
  CUfunction restore_pivot_ = function("restore_pivot");
};

}  // namespace hetra::dense::gpu
