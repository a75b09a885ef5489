#pragma once

#include <hetra/sparse/csr.hpp>

#include <vector>

namespace hetra::sparse {

// The real parts of the diagonal. Throws UsageError unless the matrix equals its conjugate
// transpose, to rounding.
template <Scalar T>
std::vector<double> diagonal_of_hermitian(const Csr<T>& matrix);

}  // namespace hetra::sparse
