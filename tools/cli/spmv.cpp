#include <hetra/runtime.hpp>
#include <hetra/sparse/matrix_market.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "commands.hpp"
#include "files.hpp"
#include "ranks.hpp"
#include "run_report.hpp"
#include "sparse_input.hpp"

namespace hetra::cli {
namespace {

using sparse::Csr;

// Compares each row with a plain sum, within what any order of summation could change.
template <class T>
void check_product(const SparseSystem<T>& system, std::size_t first, std::span<const T> own) {
  const Csr<T>& a = system.csr;
  using Limits = std::numeric_limits<RealOf<T>>;
  using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  for (std::size_t row = first; row < first + own.size(); ++row) {
    const T y = own[row - first];
    if (!std::isfinite(std::real(y)) || !std::isfinite(std::imag(y))) {
      throw Error(
          fmt::format("row {} of the product is not finite: the input holds an infinity or "
                      "a NaN, or its values overflow this precision",
                      row + 1));
    }
    Wide sum = 0;
    double magnitude = 0;
    const Box<1> entries{a.start(static_cast<Index>(row)), a.start(static_cast<Index>(row) + 1)};
    for (auto j = static_cast<std::size_t>(entries.lo[0]); std::cmp_less(j, entries.hi[0]); ++j) {
      const Wide term = Wide(a.values[j]) * Wide(system.element(a.columns[j]));
      sum += term;
      magnitude += std::abs(std::real(term)) + std::abs(std::imag(term));
    }
    const auto terms = static_cast<double>(entries.size());
    // The last term allows for devices that flush subnormal numbers to zero.
    const double bound = 4 * terms * (Limits::epsilon() * magnitude + Limits::min());
    if (std::abs(Wide(y) - sum) > bound) {
      throw Error(fmt::format("row {} of the product differs from the reference", row + 1));
    }
  }
}

template <class T>
long double sum_of_squares(std::span<const T> y) {
  long double sum = 0;  // its range holds the square of any double
  for (const T& value : y) {
    const long double real = std::real(value);
    const long double imaginary = std::imag(value);
    sum += real * real + imaginary * imaginary;
  }
  return sum;
}

// Each rank checks its own rows. Returns the norm.
template <class T>
double checked_norm(Runtime& runtime, const SparseSystem<T>& system, const Buffer<T>& y) {
  std::vector<T> own;
  runtime.submit_group("own rows", inout(y), [&](Box<1> rows) {
    const auto copy = [&own](View<const T> part) { own.assign(part.begin(), part.end()); };
    runtime.submit("own rows", copy, in(y.slice(rows)));
  });
  runtime.wait();
  const auto first = static_cast<std::size_t>(system.rows[runtime.rank()].box.lo[0]);
  runtime.together([&] { check_product<T>(system, first, own); });
  return static_cast<double>(std::sqrt(apps::sum_over_ranks(runtime, sum_of_squares<T>(own))));
}

template <class T>
Report multiply(Runtime& runtime, const SparseOptions& options, SparseInput&& input) {
  const SparseSystem<T> system(runtime, std::move(input), options.vector);
  const sparse::SparseMatrix<T> matrix(runtime, system.csr, options.formats());
  const auto x_buffer = system.vector(runtime);
  const auto y_buffer = system.column(runtime);
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    // In a real loop x changes, so each product has to get its halos.
    runtime.drop_copies(x_buffer);
    return measure::sample_of(runtime, [&] { matrix.multiply(x_buffer, y_buffer); });
  });

  Record fields{{"matrix", options.matrix},       {"rows", matrix.rows()},
                {"cols", matrix.cols()},          {"entries", system.entries},
                {"precision", options.precision}, {"complex", is_complex<T>, "", !is_complex<T>}};
  if (!runtime.config().dry_run) {
    fields.push_back({"norm2", checked_norm(runtime, system, y_buffer)});
    if (options.output) sparse::write_matrix_market(runtime, *options.output, y_buffer);
  }
  const double seconds = measure::typical(samples).seconds;
  fields.push_back(seconds_field(seconds));
  fields.push_back(
      gflops_field((is_complex<T> ? 8 : 2) * static_cast<double>(system.entries), seconds));
  return with_devices(runtime, samples, {std::move(fields)},
                      [&](DeviceKind kind) { return matrix.format_on(kind); });
}

template <class Real>
Report multiply_in(Runtime& runtime, const SparseOptions& options, SparseInput&& input) {
  if (input.is_real()) {
    return multiply<Real>(runtime, options, std::move(input));
  }
  return multiply<std::complex<Real>>(runtime, options, std::move(input));
}

}  // namespace

Report spmv(const Config& config, const SparseOptions& options) {
  if (config.dry_run && options.output)
    throw UsageError("--output: a dry run has no product to write");
  before_runtime(config, [&] {
    require_own_files(config, {options.matrix, options.vector}, {{"--output", options.output}});
  });
  Runtime runtime(config);  // first, so that a wrong flag is reported before a long read
  SparseInput input(runtime, options.matrix, options.vector, false);
  return options.precision == "float" ? multiply_in<float>(runtime, options, std::move(input))
                                      : multiply_in<double>(runtime, options, std::move(input));
}

}  // namespace hetra::cli
