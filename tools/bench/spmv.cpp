// SpMV in double: Hetra on the CPU beside OpenMP CSR loops.
#include <fmt/core.h>

#include "race.hpp"
#include "sparse_product.hpp"

namespace hetra::bench {
namespace {

void openmp_static(const SparseInput& input, std::vector<double>& y, int threads) {
#pragma omp parallel for schedule(static) num_threads(threads)
  for (std::int32_t row = 0; row < input.a.rows; ++row) y[row] = input.row_product(row);
}

void openmp_dynamic(const SparseInput& input, std::vector<double>& y, int threads) {
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads)
  for (std::int32_t row = 0; row < input.a.rows; ++row) y[row] = input.row_product(row);
}

void beside_openmp(const std::string& name) {
  const SparseInput input(name);
  std::vector<double> y(input.a.rows);
  Runtime runtime({.devices = "cpu"});
  SparseProduct product(runtime, input);
  const auto hetra = [&] {
    product.launch();
    runtime.wait();
  };
  const int cores = runtime.devices()[0].compute_units;
  const auto times = race(
      {hetra, [&] { openmp_static(input, y, cores); }, [&] { openmp_dynamic(input, y, cores); }}, 7,
      5);
  product.check(product.result());
  const double gflop = 1e-9 * product.launch_cost().flops;
  fmt::print(
      "{:14} {} cores: Hetra {:.2f}, OpenMP static {:.2f}, dynamic {:.2f} GFLOP/s; ratio {:.2f}\n",
      name, cores, gflop / times[0], gflop / times[1], gflop / times[2],
      std::min(times[1], times[2]) / times[0]);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) names = {"stencil27:100", "stencil5:2000", "rmat:20"};
  for (const std::string& name : names) hetra::bench::beside_openmp(name);
}
