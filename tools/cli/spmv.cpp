#include <hetra/runtime.hpp>
#include <hetra/sparse/matrix_market.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "commands.hpp"
#include "files.hpp"
#include "sparse_input.hpp"
#include "timing.hpp"
#include "tunings.hpp"

namespace hetra::cli {
namespace {

using sparse::Csr;

// Compares each row with a plain sum, within what any order of summation could change.
template <class T>
void check_product(const Csr<T>& a, const std::vector<T>& x, std::span<const T> y) {
  using Limits = std::numeric_limits<RealOf<T>>;
  using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  for (std::size_t row = 0; row < y.size(); ++row) {
    if (!std::isfinite(std::real(y[row])) || !std::isfinite(std::imag(y[row]))) {
      throw Error(
          fmt::format("row {} of the product is not finite: the input holds an infinity or "
                      "a NaN, or its values overflow this precision",
                      row + 1));
    }
    Wide sum = 0;
    double magnitude = 0;
    for (auto j = static_cast<std::size_t>(a.starts[row]); std::cmp_less(j, a.starts[row + 1]);
         ++j) {
      const Wide term = Wide(a.values[j]) * Wide(x[static_cast<std::size_t>(a.columns[j])]);
      sum += term;
      magnitude += std::abs(std::real(term)) + std::abs(std::imag(term));
    }
    const auto terms = static_cast<double>(a.starts[row + 1] - a.starts[row]);
    // The last term allows for devices that flush subnormal numbers to zero.
    const double bound = 4 * terms * (Limits::epsilon() * magnitude + Limits::min());
    if (std::abs(Wide(y[row]) - sum) > bound) {
      throw Error(fmt::format("row {} of the product differs from the reference", row + 1));
    }
  }
}

template <class T>
double norm2(std::span<const T> y) {
  long double sum = 0;  // its range holds the square of any double
  for (const T& value : y) {
    const long double real = std::real(value);
    const long double imaginary = std::imag(value);
    sum += real * real + imaginary * imaginary;
  }
  return static_cast<double>(std::sqrt(sum));
}

template <class T>
Report multiply(Runtime& runtime, const SparseOptions& options, SparseInput&& input, bool dry_run) {
  const Csr<T> csr = converted<T>(std::move(input.matrix));
  const std::vector<T> x =
      input.vector ? as_vector(converted<T>(std::move(*input.vector)), csr.cols, *options.vector)
                   : default_vector<T>(csr.cols);
  const sparse::SparseMatrix<T> matrix(runtime, csr, options.formats());
  const auto x_buffer = runtime.wrap(x);
  const auto y_buffer = runtime.buffer<T>(csr.rows);
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    return measure::sample_of(runtime, [&] { matrix.multiply(x_buffer, y_buffer); });
  });

  Record fields{{"matrix", options.matrix},
                {"rows", std::int64_t{csr.rows}},
                {"cols", std::int64_t{csr.cols}},
                {"entries", csr.entries()},
                {"type", (is_complex<T> ? "complex " : "") + options.precision}};
  if (!dry_run) {
    const auto view = runtime.host_view(in(y_buffer));
    const std::span<const T> y(view.begin(), view.end());
    check_product(csr, x, y);
    if (options.output) sparse::write_matrix_market<T>(*options.output, y, csr.rows, 1);
    fields.push_back({"norm2", norm2(y)});
  }
  const double seconds = measure::typical(samples).seconds;
  fields.push_back(seconds_field(seconds));
  fields.push_back(
      gflops_field((is_complex<T> ? 8 : 2) * static_cast<double>(csr.entries()), seconds));
  return with_tunings(runtime,
                      {std::move(fields), {devices_table(runtime.devices(), samples, matrix)}});
}

template <class Real>
Report multiply_in(Runtime& runtime, const SparseOptions& options, SparseInput&& input,
                   bool dry_run) {
  if (input.is_real()) {
    return multiply<Real>(runtime, options, std::move(input), dry_run);
  }
  return multiply<std::complex<Real>>(runtime, options, std::move(input), dry_run);
}

}  // namespace

Report spmv(const Config& config, const SparseOptions& options) {
  const bool dry_run = config.dry_run;
  if (dry_run && options.output) throw UsageError("--output: a dry run has no product to write");
  refuse_to_replace("--trace", config.trace, {options.matrix, options.vector, options.output});
  Runtime runtime(config);  // first, so that a wrong flag is reported before a long read
  SparseInput input(options.matrix, options.vector);
  return options.precision == "float"
             ? multiply_in<float>(runtime, options, std::move(input), dry_run)
             : multiply_in<double>(runtime, options, std::move(input), dry_run);
}

}  // namespace hetra::cli
