#pragma once

#include <vector>

#include "operator_state.hpp"
#include "vector_space.hpp"

namespace hetra::sparse::detail {

template <Scalar T>
class Inspected;

// The state of a Jacobi.
template <Scalar T>
class InverseDiagonal final : public OperatorState<T> {
 public:
  // The diagonal is that of this rank's rows.
  InverseDiagonal(const Division& division, std::vector<T> diagonal);

  void apply(const Buffer<const T>& x, const Buffer<T>& y) const override {
    space.scale(1, inverse, x, y);
  }

  const VectorSpace<T> space;
  const Buffer<const T> inverse;
};

// The diagonal in this rank's rows. Throws on all ranks: UsageError unless the matrix is square,
// and SetupFailure, in the name of `user`, if an entry of it has no reciprocal.
template <Scalar T>
std::vector<T> invertible_diagonal(const Inspected<T>& a, const char* user);

}  // namespace hetra::sparse::detail
