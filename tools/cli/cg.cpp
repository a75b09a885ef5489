#include <hetra/runtime.hpp>
#include <hetra/sparse/conjugate_gradient.hpp>

#include <fmt/core.h>

#include "commands.hpp"
#include "files.hpp"
#include "ranks.hpp"
#include "run_report.hpp"
#include "sparse_input.hpp"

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
  const SparseSystem<T> system(runtime, std::move(input), options.vector, true);
  const sparse::SparseMatrix<T> matrix(runtime, system.csr, options.formats());
  const auto solver = solver_for(matrix, options.matrix);
  Buffer<const T> b = runtime.wrap(system.vector);
  if (!options.vector) {
    const auto product = system.column(runtime);
    matrix.multiply(b, product);
    runtime.wait();
    b = product;
  }
  const auto x = system.column(runtime);
  sparse::Convergence result;
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    return measure::sample_of(runtime, [&] { result = solver.solve(b, x, options.stopping); });
  });
  if (options.output && result.converged) write_column(runtime, *options.output, x);

  Record fields{{"matrix", options.matrix},
                {"rows", matrix.rows()},
                {"entries", system.entries},
                {"converged", result.converged},
                {"iterations", result.iterations},
                {"residual", result.residual, fmt::format("{:.3g}", result.residual)},
                seconds_field(measure::typical(samples).seconds)};
  if (!result.converged) fields.push_back({"cause", result.cause, "", true});
  return with_devices(runtime, samples, {std::move(fields), {}, result.cause},
                      [&](DeviceKind kind) { return matrix.format_on(kind); });
}

}  // namespace

Report cg(const Config& config, const SparseOptions& options) {
  if (config.dry_run) throw UsageError("--dry-run: the course of cg depends on what it computes");
  before_runtime(config, [&] {
    require_own_files(config, {options.matrix, options.vector}, {{"--output", options.output}});
  });
  Runtime runtime(config);
  SparseInput input(runtime, options.matrix, options.vector);
  return input.is_real() ? solve_by_cg<double>(runtime, options, std::move(input))
                         : solve_by_cg<std::complex<double>>(runtime, options, std::move(input));
}

}  // namespace hetra::cli
