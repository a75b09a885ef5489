// Under mpirun: the processor time that rank 0 spends in submitting, which more ranks do not share.
#include <hetra/dense/solver.hpp>
#include <hetra/hetra.hpp>
#include <hetra/sparse/conjugate_gradient.hpp>
#include <hetra/sparse/load.hpp>

#include <fmt/core.h>

#include <ctime>

#include "measure/statistics.hpp"

namespace hetra::bench {
namespace {

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double submission_micros(Runtime& runtime, const std::function<void()>& prepare,
                         const std::function<void()>& submit) {
  std::vector<double> times;
  while (times.size() < 7) {
    prepare();
    runtime.wait();
    const double start = thread_seconds();
    submit();
    times.push_back(1e6 * (thread_seconds() - start));
    runtime.wait();
  }
  return measure::median(times);
}

// Rank 0 owns nothing, as is nearly so among many.
double dense_micros(Runtime& runtime, dense::Routine routine) {
  constexpr Index columns = 64;
  constexpr Index n = 8 * columns;
  const dense::Solver solver(runtime, {8, 8});
  const dense::Matrix<double> a{runtime.buffer<double>(Extent{n, n})};
  Ownership<2> owners = block_cyclic(Extent{n, n}, Extent{8, n}, Extent{runtime.ranks() - 1, 1});
  for (Portion<2>& portion : owners) ++portion.rank;
  runtime.distribute(a.columns, owners);
  const Kernel identity{"identity",
                        [](auto j, auto i, auto to) { to(j, i) = k::select(i == j, 1.0, 0.0); }};
  const auto fill = [&] { runtime.parallel_for(Extent{n, n}, identity, out(a.columns)); };
  return submission_micros(runtime, fill,
                           [&] {
                             if (routine == dense::Routine::cholesky) solver.cholesky(a);
                             if (routine == dense::Routine::lu) solver.lu(a);
                             if (routine == dense::Routine::qr) solver.qr(a);
                             if (routine == dense::Routine::invert) solver.invert(a);
                           }) /
         (columns * columns);
}

void print_costs() {
  Runtime runtime({.devices = "cpu", .cpus = 1});
  const auto csr = std::get<0>(sparse::load_matrix("stencil5:24"));
  const sparse::SparseMatrix<double> matrix(runtime, csr);
  const std::vector<double> ones(csr.rows, 1);
  const auto x = runtime.buffer<double>(csr.rows);
  const auto y = runtime.buffer<double>(csr.rows);
  for (const auto& each : {x, y}) runtime.distribute(each, blocks(x.extent(), runtime.ranks()));
  const auto b = runtime.wrap(ones);
  const double product = submission_micros(
                             runtime, [&] { matrix.multiply(b, x); },
                             [&] {
                               for (int i = 0; i < 10; ++i) {
                                 matrix.multiply(x, y);
                                 matrix.multiply(y, x);
                               }
                             }) /
                         20;
  const sparse::ConjugateGradient<double> solver(matrix);
  const double iteration =
      submission_micros(runtime, [] {}, [&] { solver.solve(b, x, {0, 50}); }) / 50;
  std::string line = fmt::format("{:>6}{:>10.1f}{:>10.1f}", runtime.ranks(), product, iteration);
  using enum dense::Routine;
  for (const auto routine : {cholesky, lu, qr, invert}) {
    line += fmt::format("{:>10.2f}", dense_micros(runtime, routine));
  }
  if (runtime.rank() == 0) fmt::print("{}\n", line);
}

}  // namespace
}  // namespace hetra::bench

int main() try { hetra::bench::print_costs(); } catch (const std::exception& error) {
  std::fprintf(stderr, "rank_costs: %s\n", error.what());
  return 1;
}
