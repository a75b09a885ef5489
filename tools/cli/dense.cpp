// hetra cholesky, lu, qr and invert.
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>

#include <charconv>

#include "available_memory.hpp"
#include "block_sweep.hpp"
#include "commands.hpp"
#include "files.hpp"
#include "ranks.hpp"
#include "run_report.hpp"
#include "runs/dense.hpp"

namespace hetra::cli {
namespace {

using dense::Routine;
using dense_runs::Source;

// For the workspace, which is a block row.
constexpr double room_to_work = 1.125;

dense::Blocks blocks_in(const std::string& text) {
  dense::Blocks blocks;
  if (text == "auto" || text == "sweep") return blocks;
  const char* last = text.data() + text.size();
  const char* end = std::from_chars(text.data(), last, blocks.outer).ptr;
  const bool has_inner = *end == ',';
  if (has_inner) end = std::from_chars(end + 1, last, blocks.inner).ptr;
  if (end != last || blocks.outer < 1 || (has_inner && blocks.inner < 1)) {
    throw UsageError(fmt::format(
        "--block: '{}' is not auto, sweep, a positive whole number, or two such as 256,16", text));
  }
  return blocks;
}

struct System {
  Source a;
  std::optional<Source> b;
};

void require_shape(const DenseOptions& options, const System& system) {
  const Source& a = system.a;
  const auto refuse = [&](const char* why) {
    throw UsageError(
        fmt::format("{}: the matrix is {} x {}, {}", options.matrix, a.rows(), a.cols(), why));
  };
  if (options.routine != Routine::qr && a.rows() != a.cols()) refuse("not square");
  if (!system.b) return;
  if (a.rows() < a.cols()) refuse("and least squares needs at least as many rows as columns");
  if (system.b->rows() != a.rows()) {
    throw UsageError(fmt::format("{}: it {}, but the right-hand sides need {} rows", *options.rhs,
                                 shape_of(system.b->rows(), system.b->cols()), a.rows()));
  }
}

// What each rank does by itself, once it has its rows.
void check(const System& system, const DenseOptions& options, const Runtime& runtime) {
  const bool dry_run = runtime.config().dry_run;
  const bool is_single = options.precision == "float";
  require_shape(options, system);

  const auto rows = static_cast<double>(system.a.rows());
  const Index sides = system.b ? system.b->cols() : 0;
  const int sharers = sides > dense_runs::most_sides_on_every_rank ? runtime.ranks() : 1;
  const double cols =
      (dry_run ? 0 : room_to_work / runtime.ranks()) * static_cast<double>(system.a.cols()) +
      2 * static_cast<double>(sides) / sharers;
  if (const auto shortage = apps::shortage_of(rows * cols * (is_single ? 4 : 8))) {
    throw UsageError(fmt::format("{}: {} x {} is too large to hold densely: it {}", options.matrix,
                                 system.a.rows(), system.a.cols(), *shortage));
  }
  if (dry_run) return;
  system.a.require_finite();
  if (system.b) system.b->require_finite();
}

template <class T>
void write_results(Runtime& runtime, const DenseOptions& options, const System& system,
                   const dense_runs::Run<T>& run) {
  const dense_runs::Factors<T> factors = run.factors();
  if (system.b) {
    const Buffer<const T, 2> x = run.solution();
    if (options.output) sparse::write_matrix_market(runtime, *options.output, x);
  } else if (options.output) {
    factors.write(*options.output);
  }
  runtime.together([&] {
    if (runtime.rank() > 0) return;
    if (options.pivots) {
      const std::vector<double> pivots(factors.pivots.begin(), factors.pivots.end());
      sparse::write_matrix_market<double>(*options.pivots, pivots, std::ssize(pivots), 1);
    }
    if (options.tau)
      sparse::write_matrix_market(*options.tau, factors.tau, std::ssize(factors.tau), 1);
  });
}

// Inversion's product with the right-hand sides is not timed.
double solve_flops(const dense::Problem& problem, const System& system) {
  if (!system.b || problem.routine == Routine::invert) return 0;
  const auto rows = static_cast<double>(problem.rows);
  const auto cols = static_cast<double>(problem.cols);
  return static_cast<double>(system.b->cols()) * cols *
         (problem.routine == Routine::qr ? 4 * rows - cols : 2 * cols);
}

template <class T>
Report factorise_in(Runtime& runtime, const DenseOptions& options, const System& system) {
  const dense::Problem problem{options.routine, system.a.rows(), system.a.cols(),
                               std::is_same_v<T, float>};
  const dense::Solver solver(runtime, blocks_in(options.block));
  const dense::Blocks blocks = solver.blocks_for(problem);
  dense_runs::Run<T> run(runtime, options.routine, system.a, system.b ? &*system.b : nullptr);
  std::optional<dense_runs::Sweep> sweep;
  if (options.block == "sweep") {
    sweep = dense_runs::sweep_blocks(runtime, problem, options.repeat.value_or(3),
                                     [&](const dense::Solver& other) { return run.repeat(other); });
  }
  const auto samples = measure::samples_of(options.repeat, [&] { return run.repeat(solver); });

  Report report{{{"matrix", options.matrix},
                 {"rows", problem.rows},
                 {"cols", problem.cols},
                 {"precision", options.precision},
                 {"block", blocks.outer},
                 {"inner_block", blocks.inner}}};
  if (system.b) report.fields.push_back({"right_hand_sides", system.b->cols()});
  if (!runtime.config().dry_run) {
    const double residual = run.residual();
    if (!(residual <= dense_runs::largest_residual)) {
      throw Error(fmt::format("the scaled residual is {:.3g}, and may be at most {}", residual,
                              dense_runs::largest_residual));
    }
    write_results(runtime, options, system, run);
    report.fields.push_back({"residual", residual, fmt::format("{:.3g}", residual)});
  }
  const double seconds = measure::typical(samples).seconds;
  const double flops = problem.flops() + solve_flops(problem, system);
  report.fields.insert(report.fields.end(), {seconds_field(seconds), gflops_field(flops, seconds)});
  report = with_devices(runtime, samples, std::move(report));
  if (sweep && runtime.rank() == 0) add_sweep(report, *sweep, flops, options, runtime.config());
  return report;
}

}  // namespace

Report factorise(const Config& config, const DenseOptions& options) {
  blocks_in(options.block);
  if (options.plot && options.block != "sweep") throw UsageError("--plot needs --block sweep");
  if (config.dry_run && (options.output || options.pivots || options.tau)) {
    throw UsageError("a dry run has no result to write");
  }
  before_runtime(config, [&] {
    require_own_files(config, {options.matrix, options.rhs},
                      {{"--output", options.output},
                       {"--pivots", options.pivots},
                       {"--tau", options.tau},
                       {"--plot", options.plot}});
  });
  Runtime runtime(config);  // first, so that a wrong flag is reported before a long read
  System system{{runtime, options.matrix, options.precision == "float"}};
  // As --vector does, it takes a vector that was saved as a row.
  if (options.rhs)
    system.b.emplace(runtime, *options.rhs, options.precision == "float", system.a.rows() > 1);
  runtime.together([&] { check(system, options, runtime); });
  if (options.routine == Routine::cholesky && !runtime.config().dry_run) system.a.make_symmetric();
  return options.precision == "float" ? factorise_in<float>(runtime, options, system)
                                      : factorise_in<double>(runtime, options, system);
}

}  // namespace hetra::cli
