// Complex matrices, operations on the matrix, products, conditions and refinement. Each runs in
// small tiles, and as the one task that a small problem gets.
#include <complex>

#include "apps/dense/arrays.hpp"
#include "apps/dense/shared_solver.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using dense::Operation;
using Wide = std::complex<double>;

// The checks compute in Wide, whatever the solver is given.
template <class T>
struct Numbers {
  Numbers(Index height, Index width, const auto& element) : rows(height), cols(width) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) {
        const Wide value = element(i, j);
        if constexpr (std::is_floating_point_v<T>) {
          values.push_back(static_cast<T>(value.real()));
        } else {
          values.emplace_back(value);
        }
      }
    }
  }
  static Numbers random(Index height, Index width, unsigned seed) {
    const Doubles real = uniform(height, width, seed);
    const Doubles imaginary = uniform(height, width, seed + 100);
    return {height, width, [&](Index i, Index j) { return Wide(real(i, j), imaginary(i, j)); }};
  }

  Wide operator()(Index i, Index j) const { return Wide(values[j * rows + i]); }
  dense::Matrix<T> in(const dense::Solver& solver) {
    return solver.wrap(values.data(), rows, cols, rows);
  }
  Numbers after(Operation operation) const {
    if (operation == Operation::none) return *this;
    return {cols, rows, [&](Index i, Index j) {
              return operation == Operation::adjoint ? std::conj((*this)(j, i)) : (*this)(j, i);
            }};
  }
  Numbers top(Index count) const { return {count, cols, *this}; }
  Numbers operator*(const Numbers& b) const {
    return {rows, b.cols, [&](Index i, Index j) {
              Wide sum = 0;
              for (Index k = 0; k < cols; ++k) sum += (*this)(i, k) * b(k, j);
              return sum;
            }};
  }
  double one_norm() const {
    return norm(array_of(rows, cols, [&](Index i, Index j) { return std::abs((*this)(i, j)); }));
  }
  // In units of this type's rounding error.
  double distance(const Numbers& other) const {
    const Numbers difference{rows, cols,
                             [&](Index i, Index j) { return (*this)(i, j) - other(i, j); }};
    return difference.one_norm() / std::max(1.0, other.one_norm()) /
           std::numeric_limits<decltype(std::abs(T{}))>::epsilon();
  }

  Index rows;
  Index cols;
  std::vector<T> values;
};

constexpr std::array operations{Operation::none, Operation::transpose, Operation::adjoint};
constexpr double most_roundings = 3000;

template <class T>
void check_factorisations(const dense::Solver& solver) {
  constexpr Index n = 37;
  const auto a = Numbers<T>::random(n, n, 1);
  const auto b = Numbers<T>::random(n, 3, 2);
  const Numbers<T> ones(n, n, [](Index i, Index j) { return i == j ? 1 : 0; });
  for (const Operation operation : operations) {
    auto factors = a;
    auto x = b;
    solver.lu(factors.in(solver)).solve(x.in(solver), operation);
    shared_runtime().wait();
    CHECK((a.after(operation) * x).distance(b) < most_roundings);
  }

  auto inverse = a;
  auto from_factors = a;
  solver.invert(inverse.in(solver));
  const double norm_of_a = solver.norm(from_factors.in(solver));
  const auto lu = solver.lu(from_factors.in(solver));
  const double estimate = lu.condition(norm_of_a);
  lu.invert();
  CHECK_THROWS_WITH(lu.solve(inverse.in(solver)), contains("has overwritten"));
  shared_runtime().wait();
  CHECK((inverse * a).distance(ones) < 10 * most_roundings);
  CHECK((from_factors * a).distance(ones) < 10 * most_roundings);
  const double share = estimate / a.one_norm() / inverse.one_norm();
  CHECK((share > 0.33 && share < 1.01));

  const auto square = a * a.after(Operation::adjoint);
  const Numbers<T> definite(n, n, [&](Index i, Index j) { return square(i, j) + ones(i, j); });
  for (const dense::Triangle triangle : {dense::Triangle::lower, dense::Triangle::upper}) {
    Numbers<T> half(n, n, [&](Index i, Index j) {
      return i == j || (i > j) == (triangle == dense::Triangle::lower) ? definite(i, j) : 99;
    });
    auto x = b;
    const double size = solver.norm(half.in(solver), triangle);
    const auto factor = solver.cholesky(half.in(solver), triangle);
    factor.solve(x.in(solver));
    const double condition = factor.condition(size);
    shared_runtime().wait();
    CHECK(std::abs(size / definite.one_norm() - 1) < 1e-4);
    CHECK((condition > 10 && condition < size * n));
    CHECK((definite * x).distance(b) < most_roundings);
  }

  const auto tall = Numbers<T>::random(50, n, 3);
  for (const Operation operation : operations) {
    // The shortest solution of a wide system is in the span of its conjugated rows.
    const auto wide = tall.after(operation);
    const auto wanted = operation == Operation::none ? b : wide.after(Operation::adjoint) * b;
    const auto sides = wide * wanted;
    auto factors = tall;
    Numbers<T> x(50, 3, [&](Index i, Index j) { return i < sides.rows ? sides(i, j) : 99; });
    solver.qr(factors.in(solver)).solve(x.in(solver), operation);
    shared_runtime().wait();
    CHECK(x.top(wanted.rows).distance(wanted) < most_roundings);
  }
}

template <class T>
void check_products(const dense::Solver& solver) {
  const T alpha = Numbers<T>::random(1, 1, 4).values[0];
  for (const auto& [rows, depth, cols] :
       {std::array<Index, 3>{35, 21, 18}, {20, 33, 1}, {5, 0, 4}}) {
    const auto left = Numbers<T>::random(rows, depth, 5);
    const auto right = Numbers<T>::random(depth, cols, 6);
    const auto product = left * right;
    for (const Operation on_a : operations) {
      for (const Operation on_b : operations) {
        const T beta = on_a == on_b ? T{} : on_b == Operation::none ? T{1} : alpha;
        auto a = left.after(on_a);
        auto b = right.after(on_b);
        Numbers<T> c(rows, cols, [&](Index, Index) { return beta == T{} ? NAN : 2; });
        solver.gemm(on_a, on_b, alpha, a.in(solver), b.in(solver), beta, c.in(solver));
        shared_runtime().wait();
        CHECK(c.distance({rows, cols, [&](Index i, Index j) {
                            return Wide(alpha) * product(i, j) + 2.0 * Wide(beta);
                          }}) < 50);
      }
    }
  }
}

template <class T>
void check_type() {
  for (const dense::Blocks blocks : {dense::Blocks{16, 4}, dense::Blocks{}}) {
    CAPTURE(blocks.outer, sizeof(T));
    check_factorisations<T>(solver_with(blocks));
    check_products<T>(solver_with(blocks));
  }
}

TEST_CASE("solves with an operation, products and conditions are right") { check_type<double>(); }

// CLBlast takes half a minute for each type, so these have the tag that its test leaves out.
TEST_CASE("so they are in the other three types", "[float]") {
  check_type<float>();
  check_type<std::complex<float>>();
  check_type<Wide>();
}

TEST_CASE("refinement reaches double precision, and falls back where float cannot", "[float]") {
  const dense::Solver solver = solver_with({16, 4});
  const auto refine = [&]<class T>(Numbers<T> a, double scale) {
    for (T& value : a.values) value *= scale;
    const auto kept = a.values;
    const auto b = a * Numbers<T>::random(a.rows, 2, 7);
    auto x = b;
    const dense::Refinement result = solver.solve_refined(a.in(solver), x.in(solver));
    shared_runtime().wait();
    CHECK(a.values == kept);
    const auto found = a * x;
    const Numbers<T> error(b.rows, 2, [&](Index i, Index j) { return found(i, j) - b(i, j); });
    CHECK(error.one_norm() / a.one_norm() / x.one_norm() < 1e-14);
    return result;
  };
  const dense::Refinement easy = refine(Numbers<Wide>::random(40, 40, 8), 1);
  CHECK((!easy.fell_back && easy.steps >= 1 && easy.steps <= 4));
  CHECK_FALSE(refine(Numbers<double>(40, 40, conditioned(40, 40, 1e4)), 1e-20).fell_back);
  CHECK(refine(Numbers<double>(40, 40, conditioned(40, 40, 1e11)), 1).fell_back);
  for (const double scale : {1e100, 1e-100})
    CHECK(refine(Numbers<double>::random(40, 40, 9), scale).fell_back);

  Numbers<double> singular(20, 20, [](Index i, Index j) { return static_cast<double>(i + j); });
  auto b = Numbers<double>::random(20, 1, 1);
  solver.solve_refined(singular.in(solver), b.in(solver));
  CHECK_THROWS_AS(shared_runtime().wait(), dense::Breakdown);
}

TEST_CASE("a small problem breaks down as a large one does, unless it is unchecked") {
  const dense::Solver solver = solver_with({});
  Doubles a = uniform(9, 9);
  for (Index i = 0; i < 9; ++i) a(i, 6) = a(i, 1) / 3 - a(i, 4) / 7;
  const auto run = [&](const auto& call) {
    Doubles copy = a;
    Doubles b = uniform(9, 1);
    call(copy.in(solver), b.in(solver));
    shared_runtime().wait();
  };
  const auto column = contains("column 7 ");
  CHECK_THROWS_WITH(run([&](auto m, auto b) { solver.lu(m).solve(b); }), column);
  CHECK_THROWS_WITH(run([&](auto m, auto b) { solver.qr(m).solve(b); }), column);
  CHECK_THROWS_WITH(run([&](auto m, auto) { solver.invert(m); }), column);
  CHECK_THROWS_WITH(run([&](auto m, auto) { solver.cholesky(m); }),
                    contains("not positive definite"));
  CHECK_NOTHROW(run([&](auto m, auto b) { solver.unchecked().lu(m).solve(b); }));
  CHECK_THROWS_WITH(
      run([&](auto m, auto b) { solver.gemm(Operation::none, Operation::none, 1, b, m, 0, b); }),
      contains("9 x 1 times 9 x 9"));
  CHECK_THROWS_WITH(run([&](auto m, auto) { solver.lu_from(m, std::vector<int>(9, 10)); }),
                    contains("from 1 to 9"));
}

}  // namespace
}  // namespace hetra::test
