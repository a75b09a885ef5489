// Dense factorisations, in place and in LAPACK's formats. Link hetra::dense.
//
// A call only submits tasks, unless it returns a number. Wrong sizes throw UsageError at once, and
// a Breakdown comes out of Runtime::wait() or of a host view of the result.
#pragma once

#include <hetra/dense/blocks.hpp>
#include <hetra/dense/breakdown.hpp>
#include <hetra/dense/matrix.hpp>
#include <hetra/runtime.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace hetra::dense {

enum class Triangle : std::uint8_t { lower, upper };

// What is done to a matrix before it is used. The adjoint is the conjugate transpose.
enum class Operation : std::uint8_t { none, transpose, adjoint };

// How solve_refined() came to its result.
struct Refinement {
  int steps = 0;           // corrections in double precision
  bool fell_back = false;  // they did not converge, so it factorised in double precision
};

class Solver;

namespace detail {

class Backends;
class PivotTest;

template <Element T>
struct Factored {
  std::shared_ptr<Backends> backends;
  Matrix<T> matrix;
  Blocks blocks;
  std::shared_ptr<PivotTest> pivot_test;  // null if it is unchecked
  bool is_small = false;                  // so that a call is one task on the CPU
};

}  // namespace detail

// Each solve overwrites the right-hand sides, the columns of `b`, with the solutions. It fails with
// Breakdown if a pivot is no larger than the rounding error of the sum that made it, which is what
// a singular matrix mostly gives in place of zero. check_pivots() submits that test alone.
//
// condition() estimates |A| |A^-1| in the 1-norm from a few solves, and waits for them. It takes
// what Solver::norm() gave before the matrix was factorised. The estimate is never too large, and
// seldom too small by more than 3 times.

template <Element T>
class Cholesky {
 public:
  void solve(const Matrix<T>& b) const;
  void check_pivots() const;
  double condition(double norm) const;

 private:
  friend Solver;
  detail::Factored<T> factored_;
  Triangle triangle_ = Triangle::lower;
};

template <Element T>
class Lu {
 public:
  // Row i was exchanged with row pivots[i], which is counted from 1.
  Buffer<const std::int32_t> pivots() const { return pivots_; }
  void solve(const Matrix<T>& b, Operation on_a = Operation::none) const;
  void check_pivots() const;
  double condition(double norm) const;
  // Overwrites the factors with the inverse, by way of a second matrix. Later calls of this
  // and its copies throw UsageError.
  void invert() const;

 private:
  friend Solver;
  detail::Factored<T> factored_;
  Buffer<std::int32_t> pivots_;
  std::shared_ptr<std::atomic<bool>> is_inverted_ = std::make_shared<std::atomic<bool>>();
};

template <Element T>
class Qr {
 public:
  // The scalar of each reflector.
  Buffer<const T> tau() const { return tau_; }
  // c = Q c, and c = Q^T c, with the square Q. A complex Q is conjugated too.
  void apply_q(const Matrix<T>& c) const;
  void apply_q_transposed(const Matrix<T>& c) const;
  // Least squares. `b` has a row for each of the matrix's, and the solutions take its first rows.
  // With an operation, those rows hold the right-hand sides, and `b` gets the shortest solutions.
  void solve(const Matrix<T>& b, Operation on_a = Operation::none) const;
  void check_pivots() const;

 private:
  friend Solver;
  detail::Factored<T> factored_;
  Buffer<T> tau_;
  Matrix<T> triangles_;  // of each panel's block reflector
};

// Whether this thread is running a task of these routines, and so is the caller of any BLAS or
// LAPACK routine that asks.
bool is_inside_tile();

// Holds the libraries' handles for each device, so keep one. The runtime must outlive it and what
// it returns, but its tasks need neither. Any thread may call it.
class Solver {
 public:
  explicit Solver(Runtime& runtime, Blocks blocks = {});
  // One that shares this one's handles.
  Solver with(Blocks blocks) const;
  // One that tests no more than LAPACK does. Only Cholesky can then break down, and a singular
  // matrix leaves a zero on the diagonal, and infinities in a solution. invert() is still tested.
  Solver unchecked() const;

  // An array as LAPACK takes it, under the rules of Runtime::wrap.
  template <Element T>
  Matrix<T> wrap(T* data, Index rows, Index cols, Index leading_dimension) const;

  // A = L L^H or U^H U. The other triangle's values are neither used nor changed.
  template <Element T>
  Cholesky<T> cholesky(const Matrix<T>& a, Triangle triangle = Triangle::lower) const;
  // P A = L U, with partial pivoting.
  template <Element T>
  Lu<T> lu(const Matrix<T>& a) const;
  // A = Q R, with Q as Householder reflectors under the diagonal.
  template <Element T>
  Qr<T> qr(const Matrix<T>& a) const;
  // Gauss-Jordan elimination with partial pivoting. It keeps a copy of `a` for the test of pivots.
  template <Element T>
  void invert(const Matrix<T>& a) const;

  // Factors that LAPACK, or an earlier run, has left in these arrays. Pivots are counted from 1.
  // Throws UsageError unless they are square, with a pivot in range for each row.
  template <Element T>
  Cholesky<T> cholesky_from(const Matrix<T>& factor, Triangle triangle) const;
  template <Element T>
  Lu<T> lu_from(const Matrix<T>& factors, std::span<const std::int32_t> pivots) const;

  // c = alpha a b + beta c, after the operations. If beta is 0, what c held is ignored.
  //
  //   solver.gemm(Operation::none, Operation::adjoint, 1, a, b, 0, c);
  template <Element T>
  void gemm(Operation on_a, Operation on_b, std::type_identity_t<T> alpha, const Matrix<T>& a,
            const Matrix<T>& b, std::type_identity_t<T> beta, const Matrix<T>& c) const;

  // The largest sum of a column's absolute values, which it waits for. With a triangle, that of the
  // Hermitian matrix which it is half of.
  template <Element T>
  double norm(const Matrix<T>& a, std::optional<Triangle> triangle = std::nullopt) const;

  // Overwrites `b` with solutions that are as good as lu() gives, but factorises a copy of `a` in
  // single precision where that is enough. It waits for the corrections, and leaves `a` as it is.
  template <Element T>
    requires(sizeof(std::abs(T{})) == sizeof(double))
  Refinement solve_refined(const Matrix<T>& a, const Matrix<T>& b) const;

  // For Runtime::distribute of a matrix's `columns`: block columns, dealt to the ranks. A matrix
  // that is not distributed is factorised by every rank.
  Ownership<2> ownership_for(const Problem& problem) const;

  // Those that it would use. Devices whose rooflines are not in the cache get typical ones.
  Blocks blocks_for(const Problem& problem) const;
  // The model's time for each size that it considers, smallest first. It measures the devices'
  // rooflines if they are not in the cache.
  std::vector<Prediction> predictions(const Problem& problem) const;

 private:
  template <Element T>
  detail::Factored<T> prepare(Routine routine, const Matrix<T>& a) const;

  std::shared_ptr<detail::Backends> backends_;
  Blocks blocks_;
  bool is_checked_ = true;
};

}  // namespace hetra::dense
