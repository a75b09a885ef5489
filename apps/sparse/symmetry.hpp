#pragma once

#include <hetra/runtime.hpp>
#include <hetra/sparse/csr.hpp>

#include <string>

namespace hetra::sparse {

// Says where a square matrix first differs from its conjugate transpose by more than rounding, or
// is empty. All ranks call it, and get the same.
template <Scalar T>
std::string asymmetry_of(Runtime& runtime, const Csr<T>& matrix);

}  // namespace hetra::sparse
