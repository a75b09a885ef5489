// Dense factorisations, in place and in LAPACK's formats. Link hetra::dense.
//
// Every call only submits tasks. Wrong sizes throw UsageError at once, and a Breakdown comes out of
// Runtime::wait() or of a host view of the result.
#pragma once

#include <hetra/dense/blocks.hpp>
#include <hetra/dense/breakdown.hpp>
#include <hetra/dense/matrix.hpp>
#include <hetra/runtime.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace hetra::dense {

enum class Triangle : std::uint8_t { lower, upper };

class Solver;

namespace detail {

class Backends;
class PivotTest;

template <Real T>
struct Factored {
  std::shared_ptr<Backends> backends;
  Matrix<T> matrix;
  Blocks blocks;
  std::shared_ptr<PivotTest> pivot_test;
};

}  // namespace detail

// Each solve overwrites the right-hand sides, the columns of `b`, with the solutions. It fails with
// Breakdown if a pivot is no larger than the rounding error of the sum that made it, which is what
// a singular matrix mostly gives in place of zero. check_pivots() submits that test alone.

template <Real T>
class Cholesky {
 public:
  void solve(const Matrix<T>& b) const;
  void check_pivots() const;

 private:
  friend Solver;
  detail::Factored<T> factored_;
  Triangle triangle_ = Triangle::lower;
};

template <Real T>
class Lu {
 public:
  // Row i was exchanged with row pivots[i], which is counted from 1.
  Buffer<const std::int32_t> pivots() const { return pivots_; }
  void solve(const Matrix<T>& b) const;
  void check_pivots() const;

 private:
  friend Solver;
  detail::Factored<T> factored_;
  Buffer<std::int32_t> pivots_;
};

template <Real T>
class Qr {
 public:
  // The scalar of each reflector.
  Buffer<const T> tau() const { return tau_; }
  // c = Q c, and c = Q^T c, with the square Q.
  void apply_q(const Matrix<T>& c) const;
  void apply_q_transposed(const Matrix<T>& c) const;
  // Least squares. `b` has a row for each of the matrix's, and the solutions take its first rows.
  void solve(const Matrix<T>& b) const;
  void check_pivots() const;

 private:
  friend Solver;
  detail::Factored<T> factored_;
  Buffer<T> tau_;
  Matrix<T> triangles_;  // of each panel's block reflector
};

// Holds the libraries' handles for each device, so keep one. The runtime must outlive it and what
// it returns, but its tasks need neither. Any thread may call it.
class Solver {
 public:
  explicit Solver(Runtime& runtime, Blocks blocks = {});
  // One that shares this one's handles.
  Solver with(Blocks blocks) const;

  // An array as LAPACK takes it, under the rules of Runtime::wrap.
  template <Real T>
  Matrix<T> wrap(T* data, Index rows, Index cols, Index leading_dimension) const;

  // A = L L^T or U^T U. The other triangle's values are neither used nor changed.
  template <Real T>
  Cholesky<T> cholesky(const Matrix<T>& a, Triangle triangle = Triangle::lower) const;
  // P A = L U, with partial pivoting.
  template <Real T>
  Lu<T> lu(const Matrix<T>& a) const;
  // A = Q R, with Q as Householder reflectors under the diagonal.
  template <Real T>
  Qr<T> qr(const Matrix<T>& a) const;
  // Gauss-Jordan elimination with partial pivoting. It keeps a copy of `a` for the test of pivots.
  template <Real T>
  void invert(const Matrix<T>& a) const;

  // For Runtime::distribute of a matrix's `columns`: block columns, dealt to the ranks. A matrix
  // that is not distributed is factorised by every rank.
  Ownership<2> ownership_for(const Problem& problem) const;

  // Those that it would use. The model may first have to measure the devices' rooflines.
  Blocks blocks_for(const Problem& problem) const;
  // The model's time for each size that it considers, smallest first.
  std::vector<Prediction> predictions(const Problem& problem) const;

 private:
  template <Real T>
  detail::Factored<T> prepare(Routine routine, const Matrix<T>& a) const;

  std::shared_ptr<detail::Backends> backends_;
  Blocks blocks_;
};

}  // namespace hetra::dense
