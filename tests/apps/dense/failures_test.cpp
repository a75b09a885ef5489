// Matrices that break down, and calls that are refused.
#include <functional>

#include "apps/dense/arrays.hpp"
#include "apps/dense/shared_solver.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using dense::Matrix;
using dense::Solver;
using Call = std::function<void(const Solver&, const Matrix<double>&)>;

const Call by_cholesky = [](const Solver& solver, const auto& a) { solver.cholesky(a); };
const Call by_lu = [](const Solver& solver, const auto& a) { solver.lu(a); };
const Call by_qr = [](const Solver& solver, const auto& a) { solver.qr(a); };
const Call by_inversion = [](const Solver& solver, const auto& a) { solver.invert(a); };

constexpr Index order = 70;

// The column of the breakdown, or 0 without one.
Index broken_column(Doubles a, const Call& call, const std::string& cause) {
  const Solver solver = solver_with({16, 4});
  call(solver, a.in(solver));
  try {
    shared_runtime().wait();
  } catch (const dense::Breakdown& error) {
    CHECK_THAT(error.what(),
               contains(cause) && contains("column " + std::to_string(error.column()) + " "));
    return error.column();
  }
  return 0;
}

TEST_CASE("every solve refuses a pivot that is only rounding error") {
  const auto solve = [](const auto& factors) {
    factors.solve(dense::Matrix<double>{[] {
      auto b = shared_runtime().buffer<double>(Extent{1, order});
      shared_runtime().fill(b, 1);
      return b;
    }()});
  };
  const Call solve_by_lu = [&](const Solver& solver, const auto& a) { solve(solver.lu(a)); };
  const Call solve_by_qr = [&](const Solver& solver, const auto& a) { solve(solver.qr(a)); };
  for (const Index column : {9, 41, 70}) {
    Doubles a = uniform(order, order);
    for (Index i = 0; i < order; ++i) a(i, column - 1) = a(i, 1) / 3 - a(i, 4) / 7;
    for (const Call& call : {solve_by_lu, solve_by_qr, by_inversion})
      CHECK(broken_column(a, call, "only rounding error") == column);
    CHECK(broken_column(a, by_qr, "") == 0);
  }
  Doubles graded = uniform(order, order);
  for (Index j = 0; j < order; ++j) {
    for (Index i = 0; i < order; ++i) graded(i, j) *= std::pow(10.0, static_cast<double>(j - i));
  }
  for (const Call& call : {solve_by_lu, by_inversion}) CHECK(broken_column(graded, call, "") == 0);

  Doubles barely(order, order);
  for (Index i = 0; i < order; ++i) barely(i, i) = 1;
  barely(50, 3) = barely(3, 50) = 1 - 0x1p-52;
  const Call solve_by_cholesky = [&](const Solver& solver, const auto& a) {
    solve(solver.cholesky(a));
  };
  CHECK(broken_column(barely, solve_by_cholesky, "not positive definite in this precision") == 51);
}

TEST_CASE("a matrix at either end of the exponent's range is solved") {
  const double scale = GENERATE(0x1p-1030, 0x1p-1021, 0x1p+1020);
  const int routine = GENERATE(0, 1, 2);
  CAPTURE(scale, routine);
  // A device's own library decides what becomes of a subnormal pivot.
  if (!std::isnormal(scale) && shared_runtime().config().devices != "cpu") return;
  const Solver solver = solver_with({16, 4});
  Doubles a = conditioned(order, order, 2, true);
  Doubles x(order, 1);
  for (Index j = 0; j < order; ++j) {
    for (Index i = 0; i < order; ++i) x(i, 0) += (a(i, j) *= scale);
  }
  if (routine == 0) solver.cholesky(a.in(solver)).solve(x.in(solver));
  if (routine == 1) solver.lu(a.in(solver)).solve(x.in(solver));
  if (routine == 2) solver.qr(a.in(solver)).solve(x.in(solver));
  shared_runtime().wait();
  for (Index i = 0; i < order; ++i) REQUIRE(std::abs(x(i, 0) - 1) < 1e-9);
}

TEST_CASE("a breakdown names its column in the whole matrix") {
  for (const Index column : {1, 16, 17, 40, 70}) {
    Doubles indefinite = conditioned(order, order, 10, true);
    indefinite(column - 1, column - 1) = -1;
    CHECK(broken_column(indefinite, by_cholesky, "not positive definite") == column);

    Doubles singular = uniform(order, order);
    for (Index i = 0; i < order; ++i) singular(i, column - 1) = singular(i, order - 1) = 0;
    CHECK(broken_column(singular, by_lu, "singular") == column);
    CHECK(broken_column(singular, by_inversion, "singular") == column);
    Doubles b = uniform(order, 2);
    const Call solve = [&](const Solver& solver, const auto& a) {
      solver.qr(a).solve(b.in(solver));
    };
    CHECK(broken_column(singular, solve, "singular") == column);
  }
}

TEST_CASE("a NaN or an infinity never passes, wherever it is") {
  for (const double bad : {std::numeric_limits<double>::quiet_NaN(), HUGE_VAL}) {
    for (const auto& [i, j] : {std::pair{0, 0}, {69, 0}, {69, 69}, {40, 20}, {33, 32}}) {
      INFO(bad << " at " << i << ", " << j);
      // Zeros tempt a BLAS to skip the products that would spread it.
      for (Doubles a : {conditioned(order, order, 10, true), identity(order)}) {
        a(i, j) = bad;
        CHECK(broken_column(a, by_cholesky, "") > 0);
        for (const Call& call : {by_lu, by_qr, by_inversion}) {
          CHECK(broken_column(a, call, "") > 0);
          CHECK(broken_column(transposed(a), call, "") > 0);
        }
      }
    }
    Doubles b = uniform(order, 3);
    b(50, 1) = bad;
    const Call solve = [&](const Solver& solver, const auto& a) {
      solver.lu(a).solve(b.in(solver));
    };
    CHECK(broken_column(uniform(order, order), solve, "of the solution is not finite") == 2);
  }
}

TEST_CASE("a breakdown reaches a view of the solution, and spares other work") {
  const Solver solver = solver_with({16, 4});
  Doubles bad = identity(order);
  bad(20, 20) = 0;
  Doubles good = identity(order);
  good(69, 69) = 4;
  Doubles b = uniform(order, 1);
  const Matrix<double> x = b.in(solver);
  solver.cholesky(bad.in(solver)).solve(x);
  solver.cholesky(good.in(solver));
  CHECK_THROWS_AS(shared_runtime().host_view(in(x.columns)), dense::Breakdown);
  CHECK_THROWS_AS(shared_runtime().wait(), dense::Breakdown);
  CHECK(good(69, 69) == 2);
}

TEST_CASE("wrong sizes are refused before anything is changed") {
  const Solver solver = solver_with({4, 2});
  Doubles wide = uniform(3, 5);
  Doubles square = identity(5);
  const Matrix<double> w = wide.in(solver);
  const Matrix<double> s = square.in(solver);
  CHECK_THROWS_WITH(solver.cholesky(w), contains("3 x 5, not square"));
  CHECK_THROWS_WITH(solver.invert(w), contains("3 x 5, not square"));
  CHECK_THROWS_WITH(solver.wrap(wide.values.data(), 3, 5, 2), contains("leading dimension is 2"));
  CHECK_THROWS_WITH(solver.wrap(wide.values.data(), -1, 5, 2), contains("-1 x 5"));
  CHECK_THROWS_WITH(solver.with({-1, 0}), contains("negative"));
  CHECK_THROWS_WITH(solver.blocks_for({dense::Routine::lu, 20000, 20000}), contains("at least 5"));
  CHECK_THROWS_WITH(solver.cholesky(s).solve(w),
                    contains("5 rows, but the right-hand sides have 3"));
  CHECK_THROWS_WITH(solver.lu(s).solve(s), contains("overlap the matrix"));
  shared_runtime().wait();
  CHECK(wide.values == uniform(3, 5).values);
  CHECK_THROWS_WITH(solver.qr(w).solve(s), contains("at least as many rows as columns"));
  CHECK_THROWS_WITH(solver.lu(w).solve(s), contains("not square"));
  shared_runtime().wait();
}

}  // namespace
}  // namespace hetra::test
