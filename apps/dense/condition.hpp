#pragma once

#include <hetra/dense/matrix.hpp>
#include <hetra/runtime.hpp>

#include <functional>

namespace hetra::dense {

// `solve(x, is_adjoint)` submits a solve for one column, with a matrix of that order and 1-norm.
template <class T>
double estimate_condition(Runtime& runtime, Index order, double norm,
                          const std::function<void(const Matrix<T>&, bool)>& solve);

}  // namespace hetra::dense
