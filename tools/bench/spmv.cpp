// spmv [--mkl=LIBRARY] [MATRIX...]: Hetra on the CPU beside OpenMP CSR loops, MKL and a triad.
#include <optional>

#include "mkl_product.hpp"
#include "race.hpp"
#include "sparse_product.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

// The rivals have row starts of 32 bits.
struct CsrLoops {
  double row_product(std::int32_t row) const {
    double sum = 0;
    for (std::int32_t j = starts[row]; j < starts[row + 1]; ++j) {
      sum += input.a.values[j] * input.x[input.a.columns[j]];
    }
    return sum;
  }
  void in_static_parts() {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (std::int32_t row = 0; row < input.a.rows; ++row) y[row] = row_product(row);
  }
  void in_dynamic_parts() {
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads)
    for (std::int32_t row = 0; row < input.a.rows; ++row) y[row] = row_product(row);
  }

  const SparseInput& input;
  int threads;
  std::vector<std::int32_t> starts{input.a.starts.begin(), input.a.starts.end()};
  std::vector<double> y = std::vector<double>(input.a.rows);
};

struct Triad {
  static constexpr std::size_t size = 12'000'000;

  void run(int threads) {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (std::size_t i = 0; i < size; ++i) a[i] = b[i] + 3 * c[i];
  }

  std::vector<double> a = std::vector<double>(size), b = a, c = a;
};

void beside_rivals(const std::string& name, const std::string& mkl_path, Verdicts& verdicts) {
  const SparseInput input(name);
  Runtime runtime({.devices = "cpu"});
  const int cores = runtime.devices()[0].compute_units;
  CsrLoops loops{input, cores};
  Triad triad;
  std::optional<SparseProduct> product;
  const double inspection = seconds([&] { product.emplace(runtime, input); });
  const auto hetra = [&] {
    product->launch();
    runtime.wait();
  };
  std::vector<std::function<void()>> rivals{hetra, [&] { loops.in_static_parts(); },
                                            [&] { loops.in_dynamic_parts(); },
                                            [&] { triad.run(cores); }};
  std::optional<MklProduct> mkl;
  if (!mkl_path.empty()) {
    rivals.emplace_back([&, &made = mkl.emplace(mkl_path, input.a, loops.starts)] {
      made.multiply(input.x.data(), loops.y.data());
    });
  }
  const std::vector<double> times = race(rivals, 9, 5);
  product->check(product->result());
  product->check(loops.y);

  const double gflop = 1e-9 * product->launch_cost().flops;
  const double openmp = std::min(times[1], times[2]);
  const double triad_rate = 3 * sizeof(double) * Triad::size / times[3];
  fmt::print("{:<15}{:<11}{:>7.2f}{:>8.2f}{:>8}", name, product->format(), gflop / times[0],
             gflop / openmp,
             verdicts.at_least(openmp / times[0], name.starts_with("rmat") ? 1.15 : 1.3));
  fmt::print("{:>7}{:>8}", mkl ? fmt::format("{:.2f}", gflop / times[4]) : "-",
             mkl ? verdicts.at_least(times[4] / times[0], 1) : "-");
  fmt::print("{:>7.1f}{:>6.0f}%{:>12}\n", 1e-9 * triad_rate,
             100 * product->least_bytes() / times[0] / triad_rate,
             verdicts.at_most(inspection / times[0], 30, 1));
}

void compare_products(const std::vector<std::string>& words, Verdicts& verdicts) {
  std::string mkl;
  std::vector<std::string> names;
  for (const std::string& word : words) {
    if (word.starts_with("--mkl=")) {
      mkl = word.substr(word.find('=') + 1);
    } else {
      names.push_back(word);
    }
  }
  if (names.empty()) names = {"stencil27:100", "stencil5:2000", "rmat:20"};
  fmt::print("GFLOP/s; the triad in GB/s, and Hetra's share of it; inspection in products\n");
  fmt::print("{:<15}{:<11}{:>7}{:>8}{:>8}{:>7}{:>8}{:>7}{:>7}{:>12}\n", "matrix", "format", "Hetra",
             "OpenMP", "ratio", "MKL", "ratio", "triad", "share", "inspection");
  for (const std::string& name : names) beside_rivals(name, mkl, verdicts);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_products);
}
