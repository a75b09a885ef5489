// gpu_spmv MATRIX...: Hetra's SpMV on the first GPU, in each format and form, beside cuSPARSE.
#include <hetra/runtime.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <cmath>
#include <limits>

#include "cusparse_product.hpp"
#include "median.hpp"

namespace hetra::bench {
namespace {

using Matrix = sparse::Csr<double>;
using Vector = std::vector<double>;

// Wall time for one product, with the matrix and both vectors resident.
struct Times {
  double waited = 0;  // waiting after each
  double queued = 0;  // waiting after several, which hides the latency of a launch
};

struct Run {
  Times times;
  Vector y;
  double gpu_share = 1;
};

Times time_products(auto start, auto wait) {
  const auto in_batches_of = [&](int size, std::size_t runs) {
    const auto batch = [&] {
      for (int i = 0; i < size; ++i) start();
      wait();
    };
    return median_seconds(runs, batch) / size;
  };
  return {in_batches_of(1, 51), in_batches_of(20, 5)};
}

Run run_cusparse(const Matrix& a, const Vector& x) {
  const CusparseProduct product(a, x);
  return {time_products([&] { product.start(); }, [] { check(cudaDeviceSynchronize()); }),
          product.result()};
}

// The GPU is the last of `devices`.
Run run_hetra(const Matrix& a, const Vector& x, const Config& config,
              sparse::Formats formats = sparse::Formats::inspected) {
  Runtime runtime(config);
  const sparse::SparseMatrix<double> matrix(runtime, a, formats);
  const auto x_buffer = runtime.wrap(x);
  const auto y_buffer = runtime.buffer<double>(a.rows);
  const auto start = [&] { matrix.multiply(x_buffer, y_buffer); };
  const Times times = time_products(start, [&] { runtime.wait(); });

  const auto before = runtime.usage();
  start();
  runtime.wait();
  const auto after = runtime.usage();
  double work = 0;
  for (std::size_t i = 0; i < after.size(); ++i) work += after[i].work - before[i].work;

  const auto y = runtime.host_view(in(y_buffer));
  return {times, {y.begin(), y.end()}, (after.back().work - before.back().work) / work};
}

// Whether each row is within what any order of summation could change.
bool is_product(const Matrix& a, const Vector& x, const Vector& y) {
  for (std::int32_t row = 0; row < a.rows; ++row) {
    double sum = 0;
    double magnitude = 0;
    for (std::int64_t j = a.starts[row]; j < a.starts[row + 1]; ++j) {
      const double term = a.values[j] * x[a.columns[j]];
      sum += term;
      magnitude += std::abs(term);
    }
    const auto terms = static_cast<double>(a.starts[row + 1] - a.starts[row]);
    const double bound = 4 * terms * std::numeric_limits<double>::epsilon() * magnitude;
    if (std::isnan(y[row]) || std::abs(y[row] - sum) > bound) return false;
  }
  return true;
}

bool compare_on(std::string_view name) {
  const sparse::Matrix loaded = sparse::load_matrix(name);
  if (!std::holds_alternative<Matrix>(loaded)) throw UsageError(fmt::format("{} is complex", name));
  const auto& a = std::get<Matrix>(loaded);
  Vector x(static_cast<std::size_t>(a.cols));
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1 + static_cast<double>(i % 7) / 8;

  const Run vendor = run_cusparse(a, x);
  bool all_right = true;
  const auto report = [&](std::string_view code, const Run& run) {
    const bool right = is_product(a, x, run.y);
    all_right = all_right && right;
    fmt::print("{:<16}{:<18}{:>11.1f}{:>11.1f}{:>9.1f}{:>13.2f}{:>10.1f}%  {}\n", name, code,
               1e6 * run.times.waited, 1e6 * run.times.queued,
               2e-9 * static_cast<double>(a.entries()) / run.times.waited,
               vendor.times.waited / run.times.waited, 100 * run.gpu_share,
               right ? "right" : "WRONG");
  };
  report("cuSPARSE", vendor);
  Config config{.devices = "cuda:0", .cold = true};
  const Run untuned = run_hetra(a, x, config);
  report("default", untuned);
  print_target(fmt::format("untuned SpMV of {} / cuSPARSE", name),
               vendor.times.waited / untuned.times.waited, 1);
  report("with the CPU", run_hetra(a, x, {.devices = "cpu,cuda:0", .cold = true}));
  report("tuned",
         run_hetra(a, x, {.devices = "cuda:0", .cold = true, .tune = true, .tune_seconds = 8}));
  for (const char* form : {"in-place", "sub-group", "work-group", "by-length", "worklist",
                           "warp-launch", "block-launch", "auto"}) {
    config.nested = form;
    report(fmt::format("CSR {}", form), run_hetra(a, x, config, sparse::Formats::csr));
  }
  return all_right;
}

bool compare_all(std::span<char*> names) {
  fmt::print("{:<16}{:<18}{:>11}{:>11}{:>9}{:>13}{:>11}  {}\n", "matrix", "run by", "waited us",
             "queued us", "GFLOP/s", "vs cuSPARSE", "GPU share", "result");
  return std::ranges::count(names, false, compare_on) == 0;
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr, "Usage: gpu_spmv MATRIX...\n");
    return 2;
  }
  using namespace hetra::bench;
  return run_on_gpu([&] { return compare_all({argv + 1, argv + argc}); });
}
