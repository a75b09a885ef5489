#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/csr.hpp>

#include <cstdint>

namespace hetra::sparse {

template <class T>
struct ProductArrays {
  const std::int64_t* starts;
  const std::int32_t* columns;
  const T* values;
  const T* x;
  T* y;
};

// Those rows of y = A x, with the best instructions that the processor has.
template <Scalar T>
void multiply_rows(const ProductArrays<T>& arrays, Index first, Index end);

}  // namespace hetra::sparse
