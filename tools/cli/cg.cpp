#include <hetra/runtime.hpp>
#include <hetra/sparse/conjugate_gradient.hpp>

#include <fmt/core.h>

#include "commands.hpp"
#include "files.hpp"
#include "sparse_input.hpp"
#include "tunings.hpp"

namespace hetra::cli {
namespace {

template <class T>
sparse::ConjugateGradient<T> solver_for(const sparse::SparseMatrix<T>& matrix,
                                        const std::string& name) {
  try {
    return sparse::ConjugateGradient<T>(matrix);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", name, error.what()));
  }
}

template <class T>
Report solve_by_cg(Runtime& runtime, const SparseOptions& options, SparseInput&& input) {
  const sparse::Csr<T> csr = converted<T>(std::move(input.matrix));
  const std::vector<T> given = input.vector ? as_vector(converted<T>(std::move(*input.vector)),
                                                        csr.rows, options.vector.value_or(""))
                                            : default_vector<T>(csr.cols);
  const sparse::SparseMatrix<T> matrix(runtime, csr, options.formats());
  const auto solver = solver_for(matrix, options.matrix);
  Buffer<const T> b = runtime.wrap(given);
  if (!input.vector) {
    const auto product = runtime.buffer<T>(csr.rows);
    matrix.multiply(b, product);
    runtime.wait();
    b = product;
  }
  const auto x = runtime.buffer<T>(csr.rows);
  sparse::Convergence result;
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    return measure::sample_of(runtime, [&] { result = solver.solve(b, x, options.stopping); });
  });
  if (options.output && result.converged) {
    const auto view = runtime.host_view(in(x));
    sparse::write_matrix_market<T>(*options.output, {view.begin(), view.end()}, csr.rows, 1);
  }

  Record fields{{"matrix", options.matrix},
                {"rows", std::int64_t{csr.rows}},
                {"entries", csr.entries()},
                {"converged", result.converged},
                {"iterations", result.iterations},
                {"residual", result.residual, fmt::format("{:.3g}", result.residual)},
                seconds_field(measure::typical(samples).seconds)};
  if (!result.converged) fields.push_back({"cause", result.cause, "", true});
  return with_tunings(
      runtime,
      {std::move(fields), {devices_table(runtime.devices(), samples, matrix)}, result.cause});
}

}  // namespace

Report cg(const Config& config, const SparseOptions& options) {
  if (config.dry_run) throw UsageError("--dry-run: the course of cg depends on what it computes");
  refuse_to_replace("--trace", config.trace, {options.matrix, options.vector, options.output});
  refuse_to_replace("--output", options.output.value_or(""), {options.matrix, options.vector});
  Runtime runtime(config);
  SparseInput input(options.matrix, options.vector);
  return input.is_real() ? solve_by_cg<double>(runtime, options, std::move(input))
                         : solve_by_cg<std::complex<double>>(runtime, options, std::move(input));
}

}  // namespace hetra::cli
