// The Krylov methods and preconditioners. Cases with [devices] run on those that HETRA_DEVICES
// names.
#include <hetra/sparse/solvers.hpp>

#include <algorithm>
#include <filesystem>

#include "apps/sparse/devices.hpp"
#include "apps/sparse/systems.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using namespace sparse;
using enum Method;
using enum Preconditioner;

// A success has to hold in plain loops too.
template <class T>
Solution solution_of(const Csr<T>& a, const std::vector<T>& b, Choice choice = {},
                     const Stopping& stopping = {}) {
  Runtime runtime(config_for(static_split(0.4)));
  const SparseMatrix<T> matrix(runtime, a, Formats::as_for_gpus);
  const auto x = runtime.buffer<T>(a.rows);
  const Solution result = AutomaticSolver(matrix, choice).solve(runtime.wrap(b), x, stopping);
  if (result.converged) CHECK(residual_of(a, b, values_of(runtime, x)) < 1.2 * stopping.tolerance);
  CHECK(std::ssize(result.history) == result.iterations);
  return result;
}

template <class T>
Solution solution_of(const Csr<T>& a, Choice choice = {}, const Stopping& stopping = {}) {
  return solution_of(a, waves<T>(a.rows), choice, stopping);
}

template <class T>
void check_every_pair() {
  for (const Method method : {cg, bicgstab, gmres}) {
    const auto a = converted<T>(generated(method == cg ? "poisson:8" : "convection:8"));
    Index unaided = 0;
    for (const Preconditioner preconditioner : {none, jacobi, ilu, amg}) {
      CAPTURE(sizeof(T), name_of(method), name_of(preconditioner));
      const Solution result =
          solution_of(a, {method, preconditioner}, {DoubleScalar<T> ? 1e-9 : 1e-4});
      CHECK(result.cause.empty());
      if (preconditioner == none) unaided = result.iterations;
      if (preconditioner == ilu || preconditioner == amg) CHECK(result.iterations < unaided * 0.7);
    }
  }
}

TEST_CASE("every method converges with every preconditioner", "[devices]") {
  check_every_pair<double>();
  check_every_pair<std::complex<float>>();
}

TEST_CASE("so they do in the other two types") {
  check_every_pair<float>();
  check_every_pair<std::complex<double>>();
}

TEST_CASE("a row's columns may come in any order", "[devices]") {
  Csr<double> a = generated("stencil27:8");
  // Only a matrix that is not exactly symmetric has its entries compared one by one.
  a.values[1] *= 1 + 0x1p-51;
  for (int row = 0; row < a.rows; ++row) {
    const auto [first, end] = std::pair(a.starts[row], a.starts[row + 1]);
    const auto middle = first + row % (end - first);
    std::rotate(a.columns.begin() + first, a.columns.begin() + middle, a.columns.begin() + end);
    std::rotate(a.values.begin() + first, a.values.begin() + middle, a.values.begin() + end);
  }
  for (const Preconditioner preconditioner : {none, jacobi, ilu, amg}) {
    CAPTURE(name_of(preconditioner));
    CHECK(solution_of(a, {cg, preconditioner}).converged);
  }
  CHECK(solution_of(a).method == cg);
}

TEST_CASE("multigrid's iterations hardly grow with the grid") {
  for (const char* name : {"poisson:16", "poisson:48", "stencil27:24", "stencil5:200"}) {
    const Solution result = solution_of(generated(name));
    CHECK((result.converged && result.method == cg && result.preconditioner == amg));
    CHECK(result.iterations <= 13);
  }
  CHECK(solution_of(generated("convection:30"), {gmres, amg}).iterations < 30);
}

TEST_CASE("the scale of the matrix and of b makes no difference") {
  for (const Choice choice : {Choice{gmres, ilu}, {bicgstab, amg}, {gmres, jacobi}}) {
    Csr<double> a = generated("convection:7");
    const Index usual = solution_of(a, choice).iterations;
    std::vector<double> b = waves<double>(a.rows);
    for (double& value : a.values) value *= 0x1p-200;
    for (double& value : b) value *= 0x1p-600;
    const Solution scaled = solution_of(a, b, choice);
    CHECK((scaled.converged && scaled.iterations == usual));
  }
}

TEST_CASE("ILU solves with its rows shuffled, and exactly if it drops nothing") {
  const Csr<double> grid = generated("convection:7");
  Csr<double> a{grid.rows, grid.cols};
  for (int row = 0; row < a.rows; ++row) {
    const int from = row * 100 % a.rows;
    for (auto at = grid.starts[from]; at < grid.starts[from + 1]; ++at) {
      a.columns.push_back(grid.columns[at]);
      a.values.push_back(grid.values[at] * std::pow(10, row % 3));
    }
    a.starts.push_back(a.entries());
  }
  CHECK(solution_of(a).converged);
  CHECK_THAT(solution_of(a, {gmres, jacobi}).cause, contains("divides by the diagonal"));
  const std::vector<double> b = waves<double>(a.rows);
  Runtime runtime;
  const auto x = runtime.buffer<double>(a.rows);
  for (const Ordering ordering : {Ordering::as_given, Ordering::minimum_degree}) {
    Ilu(SparseMatrix(runtime, a), {0, 1000, ordering}).apply(runtime.wrap(b), x);
    CHECK(residual_of(a, b, values_of(runtime, x)) < 1e-11);
  }
}

TEST_CASE("ILU's rows are solved side by side", "[devices]") {
  const Csr<double> a = generated("convection:20");
  const Solution result = solution_of(a, {gmres, ilu});
  CHECK((result.converged && result.iterations < 20));
}

TEST_CASE("new values reuse a set-up, and another pattern is refused") {
  Runtime runtime;
  const Csr<double> first = generated("poisson:12");
  const Csr<double> second = generated("convection:12");
  const std::vector<double> b = waves<double>(first.rows);
  const SparseMatrix a(runtime, first);
  std::vector<double> mixed;
  mixed.reserve(first.values.size());
  for (std::size_t at = 0; at < first.values.size(); ++at)
    mixed.push_back(50 * first.values[at] + 2 * second.values[at]);
  const SparseMatrix changed = a.with_values(mixed);
  const auto x = runtime.buffer<double>(first.rows);
  const auto check = [&](const auto& old) {
    const auto iterations = [&](const SparseMatrix<double>& matrix,
                                const LinearOperator<double>& inverse) {
      const Convergence result = Gmres(matrix, inverse).solve(runtime.wrap(b), x);
      CHECK(result.converged);
      return result.iterations;
    };
    const Index before = iterations(a, old);
    CHECK(iterations(changed, old.updated(changed)) <= before + 3);
    CHECK(iterations(a, old) == before);
    // As an approximate inverse, it has to follow the new scale.
    old.updated(changed).apply(runtime.wrap(b), x);
    CHECK(residual_of({first.rows, first.cols, first.starts, first.columns, mixed}, b,
                      values_of(runtime, x)) < 1);
    CHECK_THROWS_WITH(old.updated(SparseMatrix(runtime, generated("stencil27:12"))),
                      contains("another pattern"));
  };
  check(Amg(a));
  check(Ilu(a));
  CHECK(Amg(a).updated(changed).levels() == Amg(a).levels());
}

// Diffusion with no fixed boundary: its rows add up to 0.
Csr<double> floating(const char* name) {
  Csr<double> a = generated(name);
  for (int row = 0; row < a.rows; ++row) {
    const auto own = std::span(a.values).subspan(a.starts[row], a.starts[row + 1] - a.starts[row]);
    double sum = 0;
    for (const double value : own) sum += value;
    *std::ranges::max_element(own) -= sum;
  }
  return a;
}

TEST_CASE("each kind of failure has its cause") {
  for (const char* name : {"poisson:10", "convection:10"})
    CHECK_THAT(solution_of(floating(name)).cause, contains("singular"));
  CHECK_THAT(solution_of(from_rows<double>({{1, 2, 0}, {0, 0, 3}, {0, 0, 4}})).cause,
             contains("singular"));
  for (const Method method : {bicgstab, gmres}) {
    CHECK_THAT(solution_of(from_rows<double>({{1, 2}, {3, 6}}), {method, none}).cause,
               contains("singular"));
    CHECK_THAT(solution_of(generated("convection:6"), {method, none}, {1e-8, 3}).cause,
               contains("3 iterations"));
    CHECK_FALSE(solution_of(generated("convection:6"), {method, ilu}, {1e-30}).converged);
  }
  CHECK_THAT(solution_of(from_rows<double>({{1, NAN}, {0, 1}})).cause, contains("(1, 2) is nan"));

  // A long cyclic shift leaves GMRES nothing to gain before it restarts.
  Csr<double> shift{100, 100};
  for (int row = 0; row < 100; ++row) {
    shift.columns.push_back((row + 1) % 100);
    shift.values.push_back(1);
    shift.starts.push_back(row + 1);
  }
  std::vector<double> b(100);
  b[0] = 1;
  CHECK_THAT(solution_of(shift, b, {gmres, none}).cause, contains("stagnates at 1"));
  CHECK_THAT(solution_of(from_rows<double>({{0, 1}, {-1, 0}}), {bicgstab, none}).cause,
             contains("broken down"));
}

TEST_CASE("a singular system that has a solution is solved") {
  const Csr<double> a = floating("poisson:14");
  std::vector<double> b(a.rows);
  b.front() = 1;
  b.back() = -1;
  const Solution result = solution_of(a, b);
  CHECK((result.converged && result.iterations < 15));
}

TEST_CASE("rows that fix a value neither mislead multigrid nor hide the others") {
  const bool by_penalty = GENERATE(true, false);
  Csr<double> a = generated("stencil5:110");
  std::vector<double> b(a.rows, 1);
  for (int row = 0; row < a.rows; ++row) {
    for (auto at = a.starts[row]; at < a.starts[row + 1]; ++at) {
      const bool is_diagonal = a.columns[at] == row;
      if (by_penalty && row < 110 && is_diagonal) b[row] = a.values[at] = 1e30;
      if (!by_penalty) a.values[at] = row >= 110 ? 1e5 * a.values[at] : is_diagonal ? 1 : 0;
    }
  }
  Runtime runtime;
  const auto x = runtime.buffer<double>(a.rows);
  const Solution result = AutomaticSolver(SparseMatrix(runtime, a)).solve(runtime.wrap(b), x);
  CHECK((result.converged && result.preconditioner == amg && result.iterations < 30));
  const std::vector<double> found = values_of(runtime, x);
  double rest = 1;
  for (auto at = a.starts[6000]; at < a.starts[6001]; ++at)
    rest -= a.values[at] * found[a.columns[at]];
  CHECK(std::abs(rest) < 1e-6);
}

TEST_CASE("an indefinite grid is solved by a complete factorisation") {
  Csr<double> a = generated("stencil5:70");
  for (double& value : a.values) value -= value > 0 ? 1.5 : 0;
  const Solution result = solution_of(a);
  CHECK((result.converged && result.iterations <= 3));
}

TEST_CASE("an indefinite matrix that looks definite gets a second method") {
  const Solution result = solution_of(from_rows<double>({{1, 2}, {2, 1}}), {1, -1});
  REQUIRE(result.given_up.size() == 1);
  CHECK_THAT(result.given_up[0].cause, contains("not positive definite"));
  CHECK((result.converged && result.method == gmres));
}

TEST_CASE("the samples that are not singular are solved with no choice made") {
  const char* const folder = std::getenv("HETRA_TEST_MATRICES");
  if (folder == nullptr || *folder == '\0') return;
  for (const std::string name :
       {"1138_bus", "adder_dcop_05", "ani4", "bcsstk03", "bcsstk14", "bcsstk16", "mhd1280b", "nos4",
        "orsirr_1", "plskz362", "random_real_general_array_100", "west0067", "west0479"}) {
    CAPTURE(name);
    std::visit(
        []<class T>(const Csr<T>& a) {
          std::vector<T> b(a.rows);
          for (int row = 0; row < a.rows; ++row) {
            for (auto at = a.starts[row]; at < a.starts[row + 1]; ++at)
              b[row] += a.values[at] * (1 + a.columns[at] % 7 / 8.0);
          }
          CHECK(solution_of(a, b).cause.empty());
        },
        load_matrix((std::filesystem::path(folder) / (name + ".mtx")).string()));
  }
}

}  // namespace
}  // namespace hetra::test
