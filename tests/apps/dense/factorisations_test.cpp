// The residuals of LAPACK's own tests (its xPOT01, xGET01, xQRT01, xGET02, xGET03 and xQRT17),
// under its threshold. CLBlast takes half a minute for each precision, so float has a tag.
#include <fmt/core.h>

#include "apps/dense/arrays.hpp"
#include "apps/dense/shared_solver.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using dense::Blocks;
using dense::Triangle;

constexpr double threshold = 30;

// Empty, one element, one tile, whole tiles, and a ragged last tile of one column and of several.
struct Size {
  Index n;
  Blocks blocks;
};
constexpr Size sizes[]{{0, {}},       {1, {}},       {2, {1, 1}},   {7, {3, 2}},    {29, {}},
                       {48, {16, 4}}, {65, {16, 8}}, {90, {40, 3}}, {101, {24, 24}}};

template <class T>
struct Criteria {
  static constexpr double epsilon = std::numeric_limits<T>::epsilon() / 2;
  // As LAPACK's worst.
  static constexpr double bad_condition = 0.1 / epsilon;

  static double ratio(const Doubles& error, Index n, double scale) {
    const double size = norm(error);
    return size == 0 ? 0 : size / scale / static_cast<double>(n) / epsilon;
  }
  static Doubles wide(const Array<T>& a) { return Doubles(a, 0); }

  static void check_solution(const Doubles& a, const Doubles& b, const Array<T>& x) {
    CHECK(x.keeps_its_padding());
    CHECK(ratio(b - a * wide(x), a.rows, norm(a) * norm(wide(x))) < threshold);
  }

  static void cholesky(const Doubles& given, Blocks blocks, Triangle triangle, Index sides = 5) {
    const dense::Solver solver = solver_with(blocks);
    const bool is_upper = triangle == Triangle::upper;
    constexpr T untouched = -77;
    Array<T> a(given, 3);
    Array<T> x(uniform(a.rows, sides), 1);
    const Doubles original = wide(a);
    const Doubles b = wide(x);
    a.each([&](Index i, Index j, T& value) {
      value = (is_upper ? i > j : i < j) ? untouched : value;
    });
    solver.cholesky(a.in(solver), triangle).solve(x.in(solver));
    shared_runtime().wait();

    Doubles l = is_upper ? transposed(wide(a)) : wide(a);
    Index changed = 0;
    l.each([&](Index i, Index j, double& value) {
      if (i < j) changed += std::exchange(value, 0) == untouched ? 0 : 1;
    });
    CHECK(changed == 0);
    CHECK(a.keeps_its_padding());
    CHECK(ratio(l * transposed(l) - original, a.rows, norm(original)) < threshold);
    check_solution(original, b, x);
  }

  static void lu(const Doubles& given, Blocks blocks, Index sides = 5) {
    const dense::Solver solver = solver_with(blocks);
    Array<T> a(given, 2);
    Array<T> x(uniform(a.rows, sides), 0);
    const Doubles original = wide(a);
    const Doubles b = wide(x);
    const dense::Lu<T> factors = solver.lu(a.in(solver));
    if (a.rows == a.cols) factors.solve(x.in(solver));
    shared_runtime().wait();

    const Index rank = std::min(a.rows, a.cols);
    const std::vector<std::int32_t> pivots = elements_of(factors.pivots());
    REQUIRE(std::ssize(pivots) == rank);
    Doubles permuted = original;
    for (Index i = 0; i < rank; ++i) {
      const Index other = pivots.data()[i] - 1;
      if (other < i || other >= a.rows) FAIL("row " << i << " has the pivot " << other);
      for (Index j = 0; j < a.cols; ++j) std::swap(permuted(i, j), permuted(other, j));
    }
    const Doubles l =
        array_of(a.rows, rank, [&](Index i, Index j) { return i > j ? a(i, j) : T(i == j); });
    const Doubles u =
        array_of(rank, a.cols, [&](Index i, Index j) { return i <= j ? a(i, j) : 0; });
    // Only the largest of a whole column leaves every multiplier this small.
    CHECK(std::ranges::all_of(l.values,
                              [](double value) { return std::abs(value) <= 1 + 4 * epsilon; }));
    CHECK(a.keeps_its_padding());
    CHECK(ratio(l * u - permuted, a.cols, norm(original)) < threshold);
    if (a.rows == a.cols) check_solution(original, b, x);
  }

  // From the reflectors, as LAPACK's xORGQR reads them.
  static Doubles q_of(const Array<T>& a, const std::vector<T>& tau) {
    Doubles q = identity(a.rows);
    for (Index k = std::ssize(tau) - 1; k >= 0; --k) {
      const Doubles v =
          array_of(a.rows, 1, [&](Index i, Index) { return i > k ? a(i, k) : T(i == k); });
      Doubles row = transposed(v) * q;
      for (double& value : row.values) value *= tau.data()[k];
      q = q - v * row;
    }
    return q;
  }

  static void qr(const Doubles& given, Blocks blocks) {
    const dense::Solver solver = solver_with(blocks);
    Array<T> a(given, 5);
    Array<T> formed(identity(a.rows), 1);
    Array<T> restored = a;
    const Doubles original = wide(a);
    const dense::Qr<T> factors = solver.qr(a.in(solver));
    factors.apply_q(formed.in(solver));
    factors.apply_q_transposed(restored.in(solver));
    shared_runtime().wait();

    const Doubles q = q_of(a, elements_of(factors.tau()));
    const Doubles r =
        array_of(a.rows, a.cols, [&](Index i, Index j) { return i <= j ? a(i, j) : 0; });
    CHECK(a.keeps_its_padding());
    CHECK(ratio(r - transposed(q) * original, a.rows, norm(original)) < threshold);
    CHECK(ratio(identity(a.rows) - transposed(q) * q, a.rows, 1) < threshold);
    CHECK(ratio(wide(formed) - q, a.rows, 1) < threshold);
    CHECK(ratio(wide(restored) - r, a.rows, norm(original)) < threshold);
  }

  static void least_squares(const Doubles& given, Blocks blocks) {
    const dense::Solver solver = solver_with(blocks);
    Array<T> a(given, 0);
    Array<T> both(uniform(a.rows, 3, 4), 2);
    const Doubles original = wide(a);
    const Doubles b = wide(both);
    solver.qr(a.in(solver)).solve(both.in(solver));
    shared_runtime().wait();
    const Doubles x = array_of(a.cols, b.cols, [&](Index i, Index j) { return both(i, j); });
    const Doubles left = transposed(original) * (b - original * x);
    CHECK(ratio(left, a.rows, norm(original) * (norm(b) + norm(original) * norm(x))) < threshold);
  }

  static void inverse(const Doubles& given, Blocks blocks) {
    const dense::Solver solver = solver_with(blocks);
    Array<T> a(given, 4);
    const Doubles original = wide(a);
    solver.invert(a.in(solver));
    shared_runtime().wait();
    CHECK(a.keeps_its_padding());
    CHECK(ratio(identity(a.rows) - wide(a) * original, a.rows, norm(original) * norm(wide(a))) <
          threshold);
  }

  static void every_size() {
    for (const auto& [n, blocks] : sizes) {
      INFO(fmt::format("n = {} in blocks of {}", n, blocks.outer));
      cholesky(conditioned(n, n, 10, true), blocks, Triangle::lower);
      cholesky(conditioned(n, n, 10, true), blocks, Triangle::upper);
      lu(uniform(n, n), blocks);
      qr(uniform(n, n), blocks);
      least_squares(uniform(n, n), blocks);
      inverse(uniform(n, n), blocks);
    }
  }

  static void hard_matrices() {
    constexpr Index n = 75;
    constexpr Blocks blocks{16, 4};
    for (const double condition : {std::sqrt(bad_condition), bad_condition}) {
      INFO("condition " << condition);
      // Beyond that, rounding the matrix could leave it indefinite.
      cholesky(conditioned(n, n, condition / 8, true), blocks, Triangle::lower);
      lu(conditioned(n, n, condition), blocks);
      qr(conditioned(n, n, condition), blocks);
      inverse(conditioned(n, n, condition), blocks);
    }
    lu(pivot_heavy(n), blocks);
    inverse(pivot_heavy(n), blocks);
    for (const double scale : {std::sqrt(std::numeric_limits<T>::min()) / 1e3,
                               std::sqrt(std::numeric_limits<T>::max()) * 1e3}) {
      INFO("scaled by " << scale);
      Doubles a = conditioned(n, n, 10, true);
      for (double& value : a.values) value *= scale;
      cholesky(a, blocks, Triangle::lower);
      lu(a, blocks);
      qr(a, blocks);
      inverse(a, blocks);
    }
  }

  static void rectangles() {
    for (const auto& [rows, cols] :
         {std::pair{90, 37}, {37, 90}, {50, 1}, {1, 50}, {9, 0}, {0, 9}}) {
      INFO(rows << " x " << cols);
      lu(uniform(rows, cols), {16, 4});
      qr(uniform(rows, cols), {16, 4});
      if (rows >= cols) least_squares(conditioned(rows, cols, 100), {16, 4});
    }
  }
};

TEST_CASE("every size and tiling meets LAPACK's criteria") { Criteria<double>::every_size(); }

TEST_CASE("so do ill-conditioned, pivot-heavy, tiny and huge matrices") {
  Criteria<double>::hard_matrices();
}

TEST_CASE("so do tall and wide matrices") { Criteria<double>::rectangles(); }

TEST_CASE("all of that holds in single precision", "[float]") {
  Criteria<float>::every_size();
  Criteria<float>::hard_matrices();
  Criteria<float>::rectangles();
}

TEST_CASE("right-hand sides may be none, one, or more than a block") {
  for (const Index sides : {0, 1, 41}) {
    Criteria<double>::cholesky(conditioned(40, 40, 10, true), {16, 4}, Triangle::upper, sides);
    Criteria<double>::lu(uniform(40, 40), {16, 4}, sides);
  }
}

TEST_CASE("a matrix of lower rank has a QR factorisation") {
  Doubles a = uniform(50, 40);
  for (Index i = 0; i < a.rows; ++i) a(i, 0) = a(i, 21) = 0;
  Criteria<double>::qr(a, {16, 4});
  Criteria<double>::qr(Doubles(20, 20), {8, 2});
}

TEST_CASE("each accelerator takes part, within its budget") {
  Runtime& runtime = shared_runtime();
  const auto before = runtime.usage();
  Criteria<double>::lu(uniform(150, 150), {16, 4});
  Criteria<double>::cholesky(conditioned(150, 150, 10, true), {16, 4}, Triangle::lower);
  const auto after = runtime.usage();
  for (std::size_t device = 0; device < after.size(); ++device) {
    INFO(runtime.devices()[device].id());
    CHECK(after[device].work > before[device].work);
  }
}

}  // namespace
}  // namespace hetra::test
