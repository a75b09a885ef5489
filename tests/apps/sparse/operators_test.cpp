// Operators that are not matrices, the other products, and vectors.
#include <hetra/hetra.hpp>
#include <hetra/sparse/solvers.hpp>

#include "apps/sparse/devices.hpp"
#include "apps/sparse/systems.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using Complex = std::complex<double>;

TEST_CASE("an operator without a matrix is solved, with a solver to precondition it", "[devices]") {
  constexpr Index n = 200;
  constexpr Kernel drift{"drift", [](auto i, auto x, auto y) {
                           y[i] = 3 * x[i] - 2 * k::select(i > 0, [&] { return x[i - 1]; }, 0.0);
                         }};
  Runtime runtime(config_for(static_split(0.4)));
  const sparse::LinearOperator<double> a(
      runtime, n, n, [&](auto x, auto y) { runtime.parallel_for(n, drift, in(x), out(y)); });
  const auto b = runtime.adopt(waves<double>(n));
  const auto x = runtime.buffer<double>(n);
  const auto r = runtime.buffer<double>(n);
  Index reported = 0;
  const sparse::Convergence result =
      sparse::Gmres(a * a, sparse::BiCgStab(a * a).inverse({1e-2}))
          .solve(b, x, {.on_iteration = [&](Index iteration, double) { reported = iteration; }});
  CHECK((result.converged && result.iterations <= 5 && reported == result.iterations));
  (a * a).apply(x, r);
  sparse::axpby(runtime, 1, b, -1, r);
  CHECK(sparse::norm(runtime, r) <= 1e-8 * sparse::norm(runtime, b));
  CHECK_THROWS_WITH(a.apply(x, x), contains("overlap"));
  CHECK_THROWS_WITH(sparse::Gmres(a, std::nullopt, 0), contains("1 to 1000"));
}

TEST_CASE("transposes and several vectors give the products of plain loops", "[devices]") {
  const Index count = GENERATE(1, 11);
  sparse::Csr<Complex> csr = converted<Complex>(generated("convection:5"));
  csr.cols += 3;
  Runtime runtime(config_for(static_split(0.4)));
  const sparse::SparseMatrix a(runtime, csr);
  const std::vector<Complex> many = waves<Complex>(static_cast<int>(csr.cols * count));
  const std::vector<Complex> one = waves<Complex>(csr.rows);
  const auto products = runtime.buffer<Complex>(Extent{Index{csr.rows}, count});
  const auto transposed = runtime.buffer<Complex>(csr.cols);
  const auto adjoint = runtime.buffer<Complex>(csr.cols);
  a.multiply(runtime.wrap(many, Extent{Index{csr.cols}, count}), products);
  a.transposed().multiply(runtime.wrap(one), transposed);
  a.adjoint().multiply(runtime.wrap(one), adjoint);

  const auto y = runtime.host_view(inout(products));
  const auto t = runtime.host_view(inout(transposed));
  const auto h = runtime.host_view(inout(adjoint));
  for (Index row = 0; row < csr.rows; ++row) {
    for (auto at = csr.starts[row]; at < csr.starts[row + 1]; ++at) {
      const Index column = csr.columns[at];
      for (Index j = 0; j < count; ++j) y(row, j) -= csr.values[at] * many[column * count + j];
      t[column] -= csr.values[at] * one[row];
      h[column] -= std::conj(csr.values[at]) * one[row];
    }
  }
  const auto is_tiny = [](Complex error) { return std::abs(error) < 1e-13; };
  CHECK((std::ranges::all_of(y, is_tiny) && std::ranges::all_of(t, is_tiny) &&
         std::ranges::all_of(h, is_tiny)));
}

TEST_CASE("vectors have dot products, and lengths at any scale", "[devices]") {
  Runtime runtime(config_for(static_split(0.4)));
  const auto x = runtime.adopt(std::vector<Complex>{{0, 3}, 4});
  const auto y = runtime.buffer<Complex>(2);
  runtime.fill(y, NAN);
  sparse::axpby(runtime, {0, 2}, x, 0, y);
  CHECK(sparse::dot(runtime, x, y) == Complex(0, 50));
  sparse::axpby(runtime, 1, y, 1, y);
  CHECK(sparse::norm(runtime, y) == 20);
  for (const double scale : {0x1p-900, 0x1p900})
    CHECK(sparse::norm(runtime, runtime.adopt(std::vector{3 * scale, 4 * scale})) == 5 * scale);
  CHECK_THROWS_WITH(sparse::dot(runtime, x, y.slice(0, 1)), contains("2 and 1 elements"));
}

}  // namespace
}  // namespace hetra::test
