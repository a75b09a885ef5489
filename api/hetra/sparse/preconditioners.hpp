// Operators that approximate the inverse of a square matrix. docs/solvers.md compares them.
//
// A constructor does the set-up on the CPU's workers, and returns when that has ended. It throws
// UsageError for a matrix that is not square or a setting that is out of range, and SetupFailure.
// All ranks call it, and all throw alike.
#pragma once

#include <hetra/error.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <cstdint>
#include <vector>

namespace hetra::sparse {

// The matrix's values do not allow this preconditioner, as with a zero on the diagonal.
class SetupFailure : public Error {
 public:
  using Error::Error;
};

// Divides by the diagonal.
template <Scalar T>
class Jacobi : public LinearOperator<T> {
 public:
  explicit Jacobi(const SparseMatrix<T>& matrix);
};

enum class Ordering : std::uint8_t {
  as_given,
  minimum_degree,  // for a factorisation that drops little; `fill` then holds on average
};

struct IluSettings {
  double drop = 1e-2;  // new entries below this share of their row's largest are left out
  double fill = 2;     // a row of L or U gains at most this many times the entries that it had
  Ordering ordering = Ordering::as_given;
  // Whether a Hermitian matrix with a positive diagonal gets a positive definite factorisation, as
  // ConjugateGradient needs. That exchanges no rows or columns, and suits no indefinite matrix.
  bool keeps_definite = true;
};

// An incomplete LU factorisation with pivoting, so the diagonal may have zeros.
template <Scalar T>
class Ilu : public LinearOperator<T> {
 public:
  explicit Ilu(const SparseMatrix<T>& matrix, const IluSettings& settings = {});

  // One for a matrix with the same pattern, which reuses this one's ordering and pattern. This one
  // stays as it is. Throws UsageError if the pattern differs.
  Ilu updated(const SparseMatrix<T>& matrix) const;
};

struct AmgSettings {
  // An entry is strong if it has this share of its row's largest.
  double strength = 0.25;
};

// One V-cycle of algebraic multigrid by smoothed aggregation, for matrices like those of diffusion.
template <Scalar T>
class Amg : public LinearOperator<T> {
 public:
  explicit Amg(const SparseMatrix<T>& matrix, const AmgSettings& settings = {});

  // One for a matrix with the same pattern, which reuses this one's aggregates and transfers. This
  // one stays as it is. Throws UsageError if the pattern differs.
  Amg updated(const SparseMatrix<T>& matrix) const;

  // The rows on each level, from the matrix's own down.
  std::vector<Index> levels() const;
};

}  // namespace hetra::sparse
