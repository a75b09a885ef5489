// hetra solve, and hetra cg, which is the same with its method and preconditioner fixed.
#include <hetra/runtime.hpp>
#include <hetra/sparse/solvers.hpp>

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "commands.hpp"
#include "files.hpp"
#include "plot.hpp"
#include "ranks.hpp"
#include "run_report.hpp"
#include "solve_progress.hpp"
#include "sparse_input.hpp"

namespace hetra::cli {
namespace {

constexpr Index planned_iterations = 100;  // under --as-rank, where none converges

template <class T>
sparse::AutomaticSolver<T> solver_for(const sparse::SparseMatrix<T>& matrix,
                                      const SparseOptions& options) {
  try {
    return sparse::AutomaticSolver<T>(matrix, options.choice);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", options.matrix, error.what()));
  }
}

std::vector<sparse::Attempt> attempts_in(const sparse::Solution& solution) {
  std::vector<sparse::Attempt> all = solution.given_up;
  all.push_back(static_cast<const sparse::Attempt&>(solution));
  return all;
}

void draw_convergence(const SparseOptions& options, const sparse::Solution& solution) {
  // A run that fails replaces nothing.
  if (!options.plot || (!solution.converged && std::filesystem::exists(*options.plot))) return;
  Plot plot{.title = options.matrix,
            .x_label = "iteration",
            .y_label = "|b - Ax| / |b|",
            .is_y_logarithmic = true,
            .is_x_logarithmic = false};
  for (const sparse::Attempt& attempt : attempts_in(solution)) {
    Curve curve{fmt::format("{} with {}", name_of(attempt.method), name_of(attempt.preconditioner)),
                {{0, 1}},
                static_cast<int>(plot.curves.size())};
    const std::size_t count = attempt.history.size();
    const std::size_t stride = count / 2000 + 1;
    for (std::size_t at = (count + stride - 1) % stride; at < count; at += stride) {
      if (std::isnan(attempt.history[at])) continue;
      curve.points.push_back(
          {static_cast<double>(at + 1), std::clamp(attempt.history[at], 1e-18, 1e6)});
    }
    curve.has_dots = count <= 60;
    plot.curves.push_back(std::move(curve));
  }
  write_svg(*options.plot, plot);
}

Field residual_field(double residual) {
  return {"residual", residual, fmt::format("{:.3g}", residual)};
}

Report report_of(const SparseOptions& options, Record fields, const sparse::Solution& result,
                 double setup_seconds, double seconds) {
  const Record outcome{
      {"method", std::string(name_of(result.method))},
      {"preconditioner", std::string(name_of(result.preconditioner))},
      {"reason", result.reason, "", options.choice.method && options.choice.preconditioner},
      {"converged", result.converged},
      {"iterations", result.iterations},
      residual_field(result.residual),
      {"setup_seconds", setup_seconds, seconds_field(setup_seconds).shown},
      seconds_field(seconds)};
  fields.insert(fields.end(), outcome.begin(), outcome.end());
  if (!result.converged) fields.push_back({"cause", result.cause, "", true});
  Table given_up{"given_up"};
  for (const sparse::Attempt& attempt : result.given_up) {
    given_up.rows.push_back({{"method", std::string(name_of(attempt.method))},
                             {"preconditioner", std::string(name_of(attempt.preconditioner))},
                             {"iterations", attempt.iterations},
                             residual_field(attempt.residual),
                             {"cause", attempt.cause}});
  }
  Report report{std::move(fields), {}, result.cause};
  if (!given_up.rows.empty()) report.tables.push_back(std::move(given_up));
  return report;
}

// A b of zeros has the solution 0, so one that only rounds to zeros would pass for solved.
void require_range_of_float(Runtime& runtime, const sparse::Matrix& matrix,
                            const std::string& name) {
  double own = 0;
  std::visit(
      [&](const auto& csr) {
        for (const auto value : csr.values) own = std::max(own, std::abs(value));
      },
      matrix);
  const double largest = std::ranges::max(runtime.all_gather(own));
  if (largest > 0 && (largest < 1e-30 || largest > 3e38))
    throw UsageError(fmt::format(
        "{}: its largest value, {:g}, is out of range for --precision float", name, largest));
}

template <class T>
Report solve_in(Runtime& runtime, const SparseOptions& options, SparseInput&& input) {
  const SparseSystem<T> system(runtime, std::move(input), options.vector);
  SolveProgress progress(runtime.rank() == 0);
  const double start = runtime.seconds();
  const sparse::SparseMatrix<T> matrix(runtime, system.csr, options.formats());
  auto solver = solver_for(matrix, options);
  double setup_seconds = runtime.seconds() - start;
  Buffer<const T> b = system.vector(runtime);
  if (!options.vector) {
    const auto product = system.column(runtime);
    matrix.multiply(b, product);
    runtime.wait();
    b = product;
  }
  const auto x = system.column(runtime);
  const sparse::Stopping stopping{
      options.tolerance.value_or(sparse::DoubleScalar<T> ? 1e-8 : 1e-4),
      runtime.config().as_rank ? options.max_iterations.value_or(planned_iterations)
                               : options.max_iterations,
      [&](Index iteration, double residual) { progress.note(iteration, residual); }};
  sparse::Solution result;
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    std::vector<sparse::Attempt> given_up = std::move(result.given_up);
    measure::Sample sample =
        measure::sample_of(runtime, [&] { result = solver.solve(b, x, stopping); });
    for (const sparse::Attempt& attempt : attempts_in(result)) {
      setup_seconds += attempt.setup_seconds;
      sample.seconds = std::max(0.0, sample.seconds - attempt.setup_seconds);
    }
    // Only the first repetition has any.
    if (result.given_up.empty()) result.given_up = std::move(given_up);
    return sample;
  });
  progress.stop();
  runtime.together([&] {
    if (runtime.rank() == 0) draw_convergence(options, result);
  });
  if (options.output && result.converged) sparse::write_matrix_market(runtime, *options.output, x);

  Record fields{{"matrix", options.matrix}, {"rows", matrix.rows()}, {"entries", system.entries}};
  return with_devices(runtime, samples,
                      report_of(options, std::move(fields), result, setup_seconds,
                                measure::typical(samples).seconds),
                      [&](DeviceKind kind) { return matrix.format_on(kind); });
}

}  // namespace

Report solve(const Config& config, const SparseOptions& options) {
  if (config.as_rank && options.output)
    throw UsageError("--output: --as-rank has no solution to write");
  if (config.dry_run && !config.as_rank)
    throw UsageError("--dry-run: the course of a solve depends on what it computes");
  if (config.as_rank && (options.choice.method != sparse::Method::cg ||
                         options.choice.preconditioner != sparse::Preconditioner::jacobi))
    throw UsageError(
        "--as-rank: only hetra cg has a course that does not depend on what it computes");
  before_runtime(config, [&] {
    require_own_files(config, {options.matrix, options.vector},
                      {{"--output", options.output}, {"--plot", options.plot}});
  });
  Runtime runtime(config);
  SparseInput input(runtime, options.matrix, options.vector, true);
  const bool is_single = options.precision == "float";
  if (is_single) require_range_of_float(runtime, input.matrix, options.matrix);
  if (is_single && options.vector && input.vector)
    require_range_of_float(runtime, *input.vector, *options.vector);
  const auto run = input.is_real() ? (is_single ? solve_in<float> : solve_in<double>)
                   : is_single     ? solve_in<std::complex<float>>
                                   : solve_in<std::complex<double>>;
  return run(runtime, options, std::move(input));
}

Report cg(const Config& config, const SparseOptions& options) {
  SparseOptions fixed = options;
  fixed.choice = {sparse::Method::cg, sparse::Preconditioner::jacobi};
  return solve(config, fixed);
}

}  // namespace hetra::cli
