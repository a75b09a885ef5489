// The solvers of hetra.h, on any number of ranks.
#include <cmath>
#include <complex>

#include "support/c_runtime.hpp"

namespace hetra::test {
namespace {

template <class T>
std::vector<T> values_in(const CRuntime& rt, const hetra_buffer* buffer) {
  hetra_view view;
  REQUIRE(hetra_acquire(rt.get(), buffer, HETRA_IN, &view) == HETRA_OK);
  std::vector values(static_cast<T*>(view.data),
                     static_cast<T*>(view.data) + view.extent[0] * view.extent[1]);
  hetra_release(&view);
  return values;
}

TEST_CASE("C solves a dense system with each routine, and hears of a breakdown") {
  constexpr int n = 70;
  const int routine = GENERATE(HETRA_CHOLESKY, HETRA_LU, HETRA_QR);
  std::vector<std::complex<float>> a(std::size_t{n} * n);
  std::vector<std::complex<float>> b(n);
  std::vector<double> zeros(4);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      a[j * n + i] = {i == j ? 9.0F : 0.01F, 0.001F * static_cast<float>(i - j)};
      b[i] += a[j * n + i] * static_cast<float>(j);
    }
  }
  CRuntime rt({});
  hetra_buffer* const matrix = rt.wrap(a, HETRA_FLOAT_COMPLEX, n);
  hetra_buffer* const side = rt.wrap(b, HETRA_FLOAT_COMPLEX);
  hetra_factors* factors = nullptr;
  REQUIRE(hetra_distribute_matrix(rt.get(), routine, matrix) == HETRA_OK);
  REQUIRE(hetra_factorise(rt.get(), routine, matrix, &factors) == HETRA_OK);
  REQUIRE(hetra_solve(factors, side) == HETRA_OK);
  for (float expected = 0; const auto x : values_in<std::complex<float>>(rt, side))
    REQUIRE(std::abs(x - expected++) < 1e-3);

  hetra_buffer* const singular = rt.wrap(zeros, HETRA_DOUBLE, 2);
  check_refused(hetra_solve(factors, singular), "but this call needs HETRA_");
  check_refused(hetra_distribute_matrix(rt.get(), 9, matrix), "9 is not a routine");
  REQUIRE(hetra_invert(rt.get(), singular) == HETRA_OK);
  CHECK(rt.stop() == HETRA_NO_SOLUTION);
  check_refused(hetra_solve(factors, side), "its runtime has been stopped");
  hetra_free_factors(factors);
}

TEST_CASE("C solves a sparse system that counts from 0 or 1") {
  constexpr int n = 200;
  const int base = GENERATE(0, 1);
  std::vector<std::int64_t> starts{base};
  std::vector<std::int32_t> columns;
  std::vector<double> values;
  for (int i = 0; i < n; ++i) {
    for (int j = std::max(i - 1, 0); j <= std::min(i + 1, n - 1); ++j) {
      columns.push_back(j + base);
      values.push_back(i == j ? 3 : j < i ? -1 : -1.5);
    }
    starts.push_back(base + std::ssize(values));
  }
  std::vector<double> x(n, 2);
  std::vector<double> y(n);
  CRuntime rt({});
  hetra_csr csr{HETRA_DOUBLE, n, n, base, starts.data(), columns.data(), values.data()};
  hetra_sparse* matrix = nullptr;
  REQUIRE(hetra_make_sparse(rt.get(), &csr, &matrix) == HETRA_OK);
  hetra_buffer* const solution = rt.wrap(x, HETRA_DOUBLE);
  hetra_buffer* const side = rt.wrap(y, HETRA_DOUBLE);
  REQUIRE(hetra_multiply(matrix, solution, side) == HETRA_OK);

  hetra_solving how{"gmres", "none", 0, 2};
  hetra_convergence result{};
  CHECK(hetra_solve_sparse(matrix, side, solution, &how, &result) == HETRA_NO_SOLUTION);
  CHECK(result.iterations == 2);
  REQUIRE(hetra_solve_sparse(matrix, side, solution, nullptr, &result) == HETRA_OK);
  CHECK(result.residual <= 1e-8);
  for (const double value : values_in<double>(rt, solution)) REQUIRE(std::abs(value - 2) < 1e-6);
  how.method = "guessing";
  check_refused(hetra_solve_sparse(matrix, side, solution, &how, nullptr),
                "none of auto, cg, bicgstab, gmres");
  hetra_free_sparse(matrix);

  csr.base = 1 - base;
  check_refused(hetra_make_sparse(rt.get(), &csr, &matrix), "must begin with the base");
  CHECK(matrix == nullptr);
}

}  // namespace
}  // namespace hetra::test
