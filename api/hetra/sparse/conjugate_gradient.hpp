#pragma once

#include <hetra/sparse/krylov_solver.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

namespace hetra::sparse {

// Solves A x = b for a symmetric or Hermitian positive definite A and preconditioner. Both
// constructors throw UsageError if A is a matrix that is not symmetric or Hermitian, to rounding.
//
//   const Convergence result = ConjugateGradient(matrix, Amg(matrix)).solve(b, x);
template <Scalar T>
class ConjugateGradient : public KrylovSolver<T> {
 public:
  // A SparseMatrix is preconditioned by its diagonal, and any other operator not at all.
  explicit ConjugateGradient(const LinearOperator<T>& a);
  // With std::nullopt, there is no preconditioner.
  ConjugateGradient(const LinearOperator<T>& a,
                    const std::type_identity_t<std::optional<LinearOperator<T>>>& preconditioner);
};

}  // namespace hetra::sparse
