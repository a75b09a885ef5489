// cg [MATRIX...]: an iteration of Jacobi-preconditioned CG on the CPU, beside Eigen's with OpenMP.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // g++ 12 warns of its own AVX-512 header
#endif

#include <hetra/sparse/conjugate_gradient.hpp>

#include <Eigen/IterativeLinearSolvers>

#include "race.hpp"
#include "sparse_product.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

// Rows, with both triangles stored, is the form that Eigen multiplies by on several threads.
using EigenCsr = Eigen::SparseMatrix<double, Eigen::RowMajor>;

// Too few to converge. Each solve's own start and end count too.
constexpr int timed_iterations = 30;

void beside_eigen(const std::string& name, Verdicts& verdicts) {
  const SparseInput input(name);
  const sparse::Csr<double>& a = input.a;
  Runtime runtime({.devices = "cpu"});
  const sparse::ConjugateGradient<double> solver(sparse::SparseMatrix<double>(runtime, a));
  const auto b = runtime.wrap(input.x);
  const auto x = runtime.buffer<double>(a.rows);

  const std::vector<int> starts(a.starts.begin(), a.starts.end());
  const Eigen::Map<const EigenCsr> matrix(a.rows, a.cols, a.entries(), starts.data(),
                                          a.columns.data(), a.values.data());
  Eigen::ConjugateGradient<EigenCsr, Eigen::Lower | Eigen::Upper> rival(matrix);
  rival.setTolerance(0).setMaxIterations(timed_iterations);
  Eigen::setNbThreads(runtime.devices()[0].compute_units);
  Eigen::VectorXd rival_x;

  sparse::Convergence result;
  const std::vector<double> times =
      race({[&] { result = solver.solve(b, x, {0, timed_iterations}); },
            [&] { rival_x = rival.solve(Eigen::VectorXd::Map(input.x.data(), a.rows)); }},
           5, 1);
  const auto view = runtime.host_view(in(x));
  if (result.iterations != rival.iterations() ||
      !rival_x.isApprox(Eigen::VectorXd::Map(view.data(), a.rows), 1e-8)) {
    throw Error(name + ": the two solvers differ");
  }
  fmt::print("{:<15}{:>10.2f}{:>10.2f}{:>8}\n", name, 1e3 * times[0] / timed_iterations,
             1e3 * times[1] / timed_iterations, verdicts.at_least(times[1] / times[0], 1.3));
}

void compare_solvers(const std::vector<std::string>& names, Verdicts& verdicts) {
  fmt::print("{:<15}{:>10}{:>10}{:>8}\n", "matrix", "Hetra, ms", "Eigen, ms", "ratio");
  const std::vector<std::string> usual{"stencil27:100", "stencil5:2000"};
  for (const std::string& name : names.empty() ? usual : names) beside_eigen(name, verdicts);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_solvers);
}
