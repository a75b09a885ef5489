#pragma once

#include <hetra/runtime.hpp>
#include <hetra/sparse/csr.hpp>

#include <vector>

namespace hetra::sparse {

// The real parts of the diagonal in this rank's rows. All ranks call it, and all throw UsageError
// unless the matrix equals its conjugate transpose, to rounding.
template <Scalar T>
std::vector<double> diagonal_of_hermitian(Runtime& runtime, const Csr<T>& matrix);

}  // namespace hetra::sparse
