// The `hetra` command: its arguments and its exit status.
#include <hetra/error.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <array>
#include <charconv>
#include <cstdio>
#include <functional>
#include <mutex>
#include <set>

#include "commands.hpp"
#include "ranks.hpp"

namespace hetra::cli {
namespace {

constexpr int computation_failed = 1;
constexpr int bad_usage = 2;

struct Invocation {
  Config config;
  bool json = false;
  std::function<Report()> command;
  bool spans_ranks = false;
  // The other ranks have the same report or error as rank 0, unless one has failed by itself.
  bool speaks = launcher().rank == 0;
};

// The rest run on rank 0 alone.
constexpr std::array distributed_commands{"spmv", "solve", "cg",     "cholesky",
                                          "lu",   "qr",    "invert", "amr"};

// A command that starts no runtime names in `only` the one option that it has a use for.
CLI::App& add_command(CLI::App& app, Invocation& invocation, const std::string& name,
                      const std::string& summary, std::function<Report()> run,
                      std::string_view only = {}) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.callback([&invocation, run, name] {
    invocation.command = run;
    invocation.spans_ranks = std::ranges::count(distributed_commands, name) > 0;
  });
  command.add_flag("--json", invocation.json, "print one JSON object");
  for (const Option& option : Config::options()) {
    if (!only.empty() && option.name != only) continue;
    const std::string flag = fmt::format("--{}", option.name);
    const std::string help(option.help);
    const auto set = [&invocation, option](const std::string& value) {
      try {
        invocation.config.set(option.name, value);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("--{}", error.what()));  // it starts with the option's name
      }
    };
    CLI::Option* added = option.value.empty()
                             ? command.add_flag_callback(
                                   flag, [set] { set("1"); }, help)
                             : command.add_option_function<std::string>(flag, set, help);
    added->type_name(std::string(option.value))->take_last()->group("Runtime options");
  }
  return command;
}

// A simulated figure must never pass for a measured one.
Report labelled(const Config& config, Report report) {
  Record labels;
  if (!config.simulate.empty()) labels = {{"simulated", true}, {"platform", config.simulate}};
  if (config.dry_run) labels.push_back({"dry_run", true, "yes: nothing is computed or checked"});
  report.fields.insert(report.fields.begin(), labels.begin(), labels.end());
  return report;
}

// CLI11 would read 010 as 8, and clamp a number that is too large.
template <class Count>
void add_count(CLI::App& command, const std::string& flag, std::optional<Count>& count,
               const std::string& help, Count least = std::numeric_limits<Count>::min(),
               Count most = std::numeric_limits<Count>::max()) {
  const auto set = [=, &count](const std::string& text) {
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, count.emplace());
    if (error == std::errc{} && end == last && least <= *count && *count <= most) return;
    throw UsageError(
        fmt::format("{}: '{}' is not a whole number {}", flag, text,
                    least < 0 ? "of 64 bits" : fmt::format("from {} to {}", least, most)));
  };
  command.add_option_function<std::string>(flag, set, help)->type_name("N");
}

void add_repeat(CLI::App& command, std::optional<int>& repeat) {
  add_count(command, "--repeat", repeat, "the median of N repetitions after a warm-up", 1,
            10'000'000);
}

void add_matrix(CLI::App& command, std::string& matrix) {
  command
      .add_option("MATRIX", matrix,
                  "a Matrix Market file, or stencil5:N, stencil27:N, poisson:N, convection:N, "
                  "rmat:S, random:N or spd:N")
      ->required();
}

void add_kernel(CLI::App& app, Invocation& invocation, KernelOptions& options) {
  CLI::App& command =
      add_command(app, invocation, "kernel", "run and check a benchmark kernel",
                  [&] { return labelled(invocation.config, kernel(invocation.config, options)); });
  std::vector<std::string_view> names;
  for (const kernels::ProblemInfo& problem : kernels::problems()) names.push_back(problem.name);
  command.add_option("NAME", options.name, fmt::format("{}", fmt::join(names, ", ")))->required();
  add_count(command, "--size", options.problem.size,
            "elements, bodies, or the side of a picture, grid or matrix");
  add_count(command, "--block", options.problem.block, "the side of cholesky's tiles");
  add_repeat(command, options.repeat);
  command.add_flag("--wrapped", options.problem.wrapped,
                   "keep the data in the program's memory, so that every repetition moves it");
  command.add_flag("--compare", options.compare, "also run each device alone, and every policy");
}

void add_file(CLI::App& command, const std::string& flag, std::optional<std::string>& file,
              const std::string& help) {
  command.add_option(flag, file, help)->type_name("FILE");
}

// `auto` leaves it empty.
template <class Kind>
void add_choice(CLI::App& command, const std::string& flag, std::optional<Kind>& choice,
                const std::vector<Kind>& kinds) {
  std::vector<std::string> names{"auto"};
  for (const Kind kind : kinds) names.emplace_back(name_of(kind));
  const auto set = [&choice, kinds](const std::string& name) {
    for (const Kind kind : kinds) {
      if (name_of(kind) == name) choice = kind;
    }
  };
  command.add_option_function<std::string>(flag, set, "auto chooses from the matrix")
      ->check(CLI::IsMember(names));
}

void add_sparse(CLI::App& app, Invocation& invocation, SparseOptions& options) {
  const auto add = [&](const std::string& name, const std::string& summary, auto run) -> CLI::App& {
    CLI::App& command = add_command(app, invocation, name, summary, [&invocation, &options, run] {
      return labelled(invocation.config, run(invocation.config, options));
    });
    add_matrix(command, options.matrix);
    add_repeat(command, options.repeat);
    return command;
  };
  CLI::App& product = add("spmv", "multiply a sparse matrix by a vector", spmv);
  add_file(product, "--vector", options.vector, "x, in Matrix Market; else 1 + (i mod 7)/8");
  add_file(product, "--output", options.output, "write y in Matrix Market");

  CLI::App& any = add("solve", "solve a square system by a method that suits it", solve);
  using enum sparse::Method;
  using enum sparse::Preconditioner;
  add_choice(any, "--method", options.choice.method, {cg, bicgstab, gmres});
  add_choice(any, "--preconditioner", options.choice.preconditioner, {none, jacobi, ilu, amg});
  CLI::App& definite =
      add("cg", "solve a positive definite system by conjugate gradients", cli::cg);
  for (CLI::App* solver : {&any, &definite}) {
    add_file(*solver, "--rhs", options.vector, "b, in Matrix Market; else A times 1 + (i mod 7)/8");
    add_file(*solver, "--output", options.output, "write x in Matrix Market");
    add_file(*solver, "--plot", options.plot, "draw the convergence as SVG");
    solver->add_option("--tolerance", options.tolerance,
                       "for |b - Ax| / |b|; by default 1e-8, or 1e-4 in float");
    add_count(*solver, "--max-iterations", options.max_iterations,
              "by default ten for each row, and at least 1000");
  }
  for (CLI::App* command : {&product, &any, &definite}) {
    command->add_option("--precision", options.precision, "complex input stays complex")
        ->check(CLI::IsMember({"double", "float"}));
    command->add_option("--format", options.format, "auto picks one for each device")
        ->check(CLI::IsMember({"auto", "csr"}));
  }

  CLI::App& search = add("bfs", "search a matrix's graph breadth first", bfs);
  add_count(search, "--source", options.source,
            "a row, from 1; by default the first of the longest");
  add_file(search, "--output", options.output, "write each vertex's distance, or -1");
}

void add_dense(CLI::App& app, Invocation& invocation, DenseOptions& options) {
  const auto add = [&](const std::string& name, dense::Routine routine,
                       const std::string& summary) -> CLI::App& {
    CLI::App& command = add_command(app, invocation, name, summary, [&, name, routine] {
      options.name = name;
      options.routine = routine;
      return labelled(invocation.config, factorise(invocation.config, options));
    });
    add_matrix(command, options.matrix);
    add_file(command, "--rhs", options.rhs, "solve for its columns, in Matrix Market");
    add_file(command, "--output", options.output, "write the solution, or else the result");
    command.add_option("--block", options.block, "auto, N, N,INNER, or sweep to time every size");
    add_file(command, "--plot", options.plot, "draw the sweep as SVG");
    command.add_option("--precision", options.precision)->check(CLI::IsMember({"double", "float"}));
    add_repeat(command, options.repeat);
    return command;
  };
  add("cholesky", dense::Routine::cholesky, "factorise a positive definite matrix as L L^T");
  add_file(add("lu", dense::Routine::lu, "factorise as P A = L U, with partial pivoting"),
           "--pivots", options.pivots, "write the row that each was exchanged with");
  add_file(add("qr", dense::Routine::qr, "factorise as Q R, and solve by least squares"), "--tau",
           options.tau, "write the scalar of each reflector");
  add("invert", dense::Routine::invert, "invert by Gauss-Jordan elimination");
}

void add_amr(CLI::App& app, Invocation& invocation, AmrOptions& options) {
  CLI::App& command = add_command(
      app, invocation, "amr", "solve advection or Euler's equations on an adaptive mesh",
      [&] { return labelled(invocation.config, run_amr(invocation.config, options)); });
  command.add_option("INPUTS", options.inputs, "an AMReX inputs file")->required();
  command.add_option("KEY=VALUE", options.overrides, "definitions that override the file's");
  command.add_option("--dim", options.dimensions, "by default, as many as amr.n_cell has values")
      ->check(CLI::IsMember({2, 3}));
  command.add_flag("--sync", options.is_synchronous, "a barrier after each level's step");
  add_file(command, "--png,--output", options.picture,
           "draw a slice of the result, with its grids");
  add_repeat(command, options.repeat);
}

void add_roofline(CLI::App& app, Invocation& invocation, RooflineOptions& options) {
  CLI::App& command = add_command(
      app, invocation, "roofline", "measure each device's peak and bandwidth",
      [&] { return labelled(invocation.config, roofline(invocation.config, options)); });
  command.add_option("--plot,--output", options.plot, "draw them as SVG")->type_name("FILE");
  command.add_flag("--again", options.again, "measure even if the cache has them");
}

void add_trace(CLI::App& app, Invocation& invocation, TraceOptions& options) {
  CLI::App& trace = *app.add_subcommand("trace", "read a file that --trace wrote");
  trace.require_subcommand(0, 1);
  const auto add = [&](const std::string& name, const std::string& summary, auto run) -> CLI::App& {
    CLI::App& command = add_command(
        trace, invocation, name, summary,
        [&invocation, &options, run] { return run(invocation.config, options); }, "cache-dir");
    command.add_option("FILE", options.file, "the trace, which may be compressed by gzip")
        ->required();
    return command;
  };
  add("summary", "say where the time went, and what to try", trace_summary)
      .add_option("OTHER", options.other, "a second trace: say what changed");
  add("report", "write one HTML file with the timeline and the findings", trace_report)
      .add_option("--output", options.output, "by default the trace's name with .html")
      ->type_name("FILE");
  CLI::App& exporter = add("export", "convert it for another tool", trace_export);
  exporter
      .add_option("--format", options.format, "dot, csv or paje; by default the output's extension")
      ->type_name("FORMAT");
  CLI::Option* output =
      exporter.add_option("--output", options.output, "by default the standard output");
  exporter.get_option("--json")->needs(output->type_name("FILE"));
}

// CLI11 says what is wrong, and this what would have been right.
std::string valid_words(const CLI::App& app) {
  std::vector<std::string> words;
  const CLI::App* chosen = &app;
  std::string name = app.get_name();
  while (!chosen->get_subcommands().empty()) {
    chosen = chosen->get_subcommands().front();
    name += ' ' + chosen->get_name();
  }
  for (const CLI::App* command : chosen->get_subcommands({})) words.push_back(command->get_name());
  if (chosen == &app) return fmt::format("The commands are {}.", fmt::join(words, ", "));
  for (const CLI::Option* option : chosen->get_options()) words.push_back(option->get_name());
  return fmt::format("{} takes {}.", name, fmt::join(words, ", "));
}

int run(Invocation& invocation, int argc, char** argv) {
  CLI::App app("Runs Hetra's applications on this machine's CPU, CUDA and OpenCL devices.",
               "hetra");
  app.set_version_flag("--version", "hetra " HETRA_VERSION);
  app.require_subcommand(0, 1);
  invocation.config = Config::from_environment();
  invocation.config.on_unobserved_failure = [&](const std::exception_ptr&) {
    invocation.speaks = true;
  };
  // The runtimes of a comparison would each give the same warning.
  invocation.config.on_warning = [](const std::string& warning) {
    static std::mutex mutex;
    static std::set<std::string> given;
    const std::scoped_lock lock(mutex);
    if (launcher().rank > 0 || !given.insert(warning).second) return;
    std::fprintf(stderr, "hetra: warning: %s\n", warning.c_str());
  };
  SparseOptions sparse_options;
  KernelOptions kernel_options;
  DenseOptions dense_options;
  AmrOptions amr_options;
  RooflineOptions roofline_options;
  TraceOptions trace_options;
  bool clear = false;
  add_command(app, invocation, "info", "list the devices and policies",
              [&] { return labelled(invocation.config, info(invocation.config)); });
  add_sparse(app, invocation, sparse_options);
  add_kernel(app, invocation, kernel_options);
  add_dense(app, invocation, dense_options);
  add_amr(app, invocation, amr_options);
  add_roofline(app, invocation, roofline_options);
  add_trace(app, invocation, trace_options);
  add_command(
      app, invocation, "models", "list the performance models in the cache",
      [&] { return models(invocation.config, clear); }, "cache-dir")
      .add_flag("--clear", clear, "remove them");

  std::optional<std::string> mistake;
  try {
    app.parse(argc, argv);
    if (!invocation.command) mistake = "no command was given\n" + valid_words(app);
  } catch (const CLI::Success& request) {
    return invocation.speaks ? app.exit(request) : 0;
  } catch (const CLI::ParseError& error) {
    mistake = fmt::format("{}\n{}", error.what(), valid_words(app));
  } catch (const UsageError& error) {
    mistake = error.what();
  }
  // Ranks may have been given different arguments.
  before_runtime(invocation.config, [&] {
    if (mistake) throw UsageError(*mistake);
  });

  // The source takes the report's place, so that it can be saved or compiled as it is.
  const bool emits = !invocation.config.emit.empty();
  if (emits && invocation.json) throw UsageError("--emit prints source, so it cannot have --json");
  invocation.speaks = invocation.speaks || invocation.config.alone;
  if (invocation.config.as_rank) {
    if (!invocation.spans_ranks) throw UsageError("--as-rank: this command runs on one rank");
    invocation.config.dry_run = true;
  }
  if (!invocation.spans_ranks) {
    if (!invocation.speaks) return 0;
    invocation.config.alone = true;
  }
  const Report report = invocation.command();
  if (!invocation.speaks) return 0;
  const std::string text = emits ? "" : invocation.json ? as_json(report) : as_text(report);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw FileError("cannot write to the standard output");
  }
  if (!report.failure.empty()) throw Error(report.failure);
  return 0;
}

int fail(const Invocation& invocation, int status, const char* message) {
  // A status of its own could make the launcher end rank 0 before that has said why.
  if (!invocation.speaks) return 0;
  const int rank = launcher().rank;
  fmt::print(stderr, "hetra: {}{}\n", rank > 0 ? fmt::format("rank {}: ", rank) : "", message);
  return status;
}

}  // namespace
}  // namespace hetra::cli

int main(int argc, char** argv) {
  using namespace hetra::cli;
  Invocation invocation;
  try {
    return run(invocation, argc, argv);
  } catch (const hetra::UsageError& error) {
    return fail(invocation, bad_usage, error.what());
  } catch (const hetra::FileError& error) {
    return fail(invocation, bad_usage, error.what());
  } catch (const std::bad_alloc&) {
    return fail(invocation, computation_failed, "out of memory");
  } catch (const std::exception& error) {
    return fail(invocation, computation_failed, error.what());
  }
}
