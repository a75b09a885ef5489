// SpMV in double: Hetra on the CPU beside OpenMP CSR loops, then one core beside one PoCL thread.
#include <hetra/hetra.hpp>
#include <hetra/sparse/generators.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

#include <cmath>

#include "race.hpp"

namespace hetra::bench {
namespace {

using Csr = sparse::Csr<double>;

double row_product(const Csr& a, const std::vector<double>& x, std::int32_t row) {
  double sum = 0;
  for (std::int64_t j = a.starts[row]; j < a.starts[row + 1]; ++j) {
    sum += a.values[j] * x[a.columns[j]];
  }
  return sum;
}

struct Problem {
  explicit Problem(const std::string& name)
      : a(std::get<Csr>(sparse::load_matrix(name))), x(a.cols), y(a.rows) {
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1 + static_cast<double>(i % 7) / 8;
  }

  void openmp_static(int threads) {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (std::int32_t row = 0; row < a.rows; ++row) y[row] = row_product(a, x, row);
  }
  void openmp_dynamic(int threads) {
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads)
    for (std::int32_t row = 0; row < a.rows; ++row) y[row] = row_product(a, x, row);
  }
  double gflops(double time) const { return 2e-9 * static_cast<double>(a.entries()) / time; }

  Csr a;
  std::vector<double> x;
  std::vector<double> y;
};

class Product {
 public:
  Product(const Problem& problem, const Config& config)
      : runtime(config),
        problem_(problem),
        matrix_(runtime, problem.a),
        x_(runtime.wrap(problem.x)),
        y_(runtime.buffer<double>(problem.a.rows)) {}

  void operator()() {
    matrix_.multiply(x_, y_);
    runtime.wait();
  }

  void verify() {
    const auto y = runtime.host_view(in(y_));
    for (std::int32_t row = 0; row < problem_.a.rows; ++row) {
      const double expected = row_product(problem_.a, problem_.x, row);
      if (!(std::abs(y[row] - expected) <= 1e-9 * (1 + std::abs(expected))))
        throw Error("wrong product");
    }
  }

  Runtime runtime;

 private:
  const Problem& problem_;
  sparse::SparseMatrix<double> matrix_;
  Buffer<const double> x_;
  Buffer<double> y_;
};

void beside_openmp(const std::string& name, Problem& problem) {
  Product hetra(problem, {.devices = "cpu"});
  const int cores = hetra.runtime.devices()[0].compute_units;
  const auto times = race({std::ref(hetra), [&] { problem.openmp_static(cores); },
                           [&] { problem.openmp_dynamic(cores); }},
                          7, 5);
  hetra.verify();
  fmt::print(
      "{:14} {} cores: Hetra {:.2f}, OpenMP static {:.2f}, dynamic {:.2f} GFLOP/s; ratio {:.2f}\n",
      name, cores, problem.gflops(times[0]), problem.gflops(times[1]), problem.gflops(times[2]),
      std::min(times[1], times[2]) / times[0]);
}

void co_execution(const std::string& name, const Problem& problem) {
  Product both(problem, {.devices = "cpu,opencl", .cpus = 1});
  Product cpu_alone(problem, {.devices = "cpu", .cpus = 1});
  Product opencl_alone(problem, {.devices = "opencl", .cpus = 1});
  const auto times = race({std::ref(cpu_alone), std::ref(opencl_alone), std::ref(both)}, 7, 5);
  both.verify();
  fmt::print("{:14} one core {:.2f}, OpenCL {:.2f}, both {:.2f} GFLOP/s; efficiency {:.2f}\n", name,
             problem.gflops(times[0]), problem.gflops(times[1]), problem.gflops(times[2]),
             1 / (times[2] / times[0] + times[2] / times[1]));
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) names = {"stencil27:100", "stencil5:2000", "rmat:20"};
  for (const std::string& name : names) {
    hetra::bench::Problem problem(name);
    hetra::bench::beside_openmp(name, problem);
    hetra::bench::co_execution(name, problem);
  }
}
