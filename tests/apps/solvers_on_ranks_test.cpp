// The sparse solvers, and the dense calls that wait, on the ranks of a job.
#include <hetra/sparse/solvers.hpp>

#include "apps/dense/arrays.hpp"
#include "apps/sparse/systems.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

sparse::Solution solved_on_ranks(const char* name, sparse::Choice choice, int turns = 1) {
  Runtime runtime;
  const sparse::SparseMatrix<double> matrix(runtime,
                                            std::get<0>(sparse::load_matrix(runtime, name)));
  const sparse::Csr<double> whole = generated(name);
  const std::vector<double> b = waves<double>(whole.rows);
  const auto x = runtime.buffer<double>(whole.rows);
  runtime.distribute(x, blocks(x.extent(), runtime.ranks()));
  sparse::AutomaticSolver solver(matrix, choice);
  sparse::Solution result;
  for (int turn = 0; turn < turns; ++turn) result = solver.solve(runtime.wrap(b), x);
  CHECK(residual_of(whole, b, values_of(runtime, x)) < 1.1e-8);
  return result;
}

TEST_CASE("each method and preconditioner converges on ranks", "[devices]") {
  using enum sparse::Method;
  using enum sparse::Preconditioner;
  CHECK(solved_on_ranks("poisson:20", {cg, amg}).iterations <= 15);
  CHECK(solved_on_ranks("convection:10", {gmres, amg}).iterations <= 25);
  CHECK(solved_on_ranks("convection:10", {bicgstab, ilu}).iterations <= 10);
  CHECK(solved_on_ranks("random:3", {}).iterations <= 3);
}

TEST_CASE("solves may be repeated, although only its owner knows what one row reads") {
  using enum sparse::Method;
  using enum sparse::Preconditioner;
  const auto choice =
      GENERATE(sparse::Choice{cg, amg}, sparse::Choice{gmres, ilu}, sparse::Choice{cg, jacobi});
  const char* const name = GENERATE("stencil5:10", "stencil5:30");
  CHECK(solved_on_ranks(name, choice, 10).converged);
}

TEST_CASE("each rank factorises its own block of a large matrix") {
  CHECK(solved_on_ranks("stencil27:28", {sparse::Method::cg, sparse::Preconditioner::ilu})
            .iterations < 60);
}

TEST_CASE("a transpose and several vectors cross the ranks") {
  Runtime runtime;
  const sparse::SparseMatrix<double> a(runtime,
                                       std::get<0>(sparse::load_matrix(runtime, "rmat:8")));
  const auto x = runtime.adopt(waves<double>(256));
  const auto y = runtime.buffer<double>(256);
  a.multiply(x, y);
  const double forwards = sparse::dot(runtime, y, y);
  const auto back = runtime.buffer<double>(256);
  a.transposed().multiply(y, back);
  CHECK(std::abs(sparse::dot(runtime, x, back) / forwards - 1) < 1e-12);

  const std::vector<double> column = waves<double>(256);
  const auto several = runtime.buffer<double>(Extent{256, 1});
  a.multiply(runtime.wrap(column, Extent{256, 1}), several);
  const std::vector<double> expected = values_of(runtime, y);
  CHECK(std::ranges::equal(runtime.host_view(in(several)), expected,
                           [](double p, double q) { return std::abs(p - q) < 1e-9; }));
}

TEST_CASE("a distributed matrix is multiplied, refined and estimated") {
  constexpr Index n = 80;
  Runtime runtime;
  const dense::Solver solver(runtime, {16});
  const Doubles given = conditioned(n, n, 100);
  Doubles a = given;
  Doubles x = uniform(n, 2);
  Doubles b(n, 2);
  const dense::Matrix<double> matrix = a.in(solver);
  runtime.distribute(matrix.columns, solver.ownership_for({dense::Routine::lu, n, n}));
  solver.with({}).gemm(dense::Operation::none, dense::Operation::none, 1, matrix, x.in(solver), 0,
                       b.in(solver));
  CHECK_FALSE(solver.solve_refined(matrix, b.in(solver)).fell_back);
  const double size = solver.norm(matrix);
  const double condition = solver.lu(matrix).condition(size);
  runtime.wait();
  CHECK(norm(b - x) < 1e-11);
  CHECK(std::abs(size / norm(given) - 1) < 1e-12);
  CHECK((condition > 50 && condition < 100 * n));
}

}  // namespace
}  // namespace hetra::test
