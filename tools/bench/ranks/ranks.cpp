// ranks [speed] [scalapack] [memory]: the `hetra` command on several ranks of one node.
#include <hetra/error.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <memory>
#include <sstream>

#include "../verdicts.hpp"
#include "measure/statistics.hpp"
#include "measure/temporary_directory.hpp"

namespace hetra::bench {
namespace {

using Json = nlohmann::json;

// The shell expands the paths, so they may hold any character.
constexpr std::string_view command = R"("$PROGRAMS/hetra")";
constexpr std::string_view standard_amr = R"(amr "$EXAMPLES/vortex.inputs" amr.v=0)";
constexpr std::string_view finer_amr = " amr.n_cell=128 128 16 amr.max_grid_size=32";

std::string output_of(const std::string& line) {
  std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(line.c_str(), "r"), pclose);
  std::string text;
  for (int c = 0; pipe && (c = std::fgetc(pipe.get())) != EOF;) text += static_cast<char>(c);
  if (!pipe || pclose(pipe.release()) != 0) throw Error("this failed: " + line);
  return text;
}

std::string launched(int ranks, std::string_view program) {
  return fmt::format(R"("$MPIEXEC" -n {} {})", ranks, program);
}

std::string on_cores(int ranks, int cores, const std::string& arguments) {
  const std::string line =
      fmt::format("{} {} --devices cpu --cpus {} --json", command, arguments, cores);
  return ranks == 1 ? line : launched(ranks, line);
}

std::vector<double> median_seconds(const std::vector<std::string>& lines) {
  std::vector<std::vector<double>> times(lines.size());
  for (int turn = 0; turn < 5; ++turn) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      times[i].push_back(Json::parse(output_of(lines[i])).at("seconds"));
    }
  }
  std::vector<double> medians(lines.size());
  std::ranges::transform(times, medians.begin(), measure::median);
  return medians;
}

void beside_one_rank(Verdicts& verdicts) {
  fmt::print("{:<24}{:>12}{:>12}{:>8}\n", "seconds", "1 x 2 cores", "2 x 1 core", "ratio");
  const auto row = [&](const char* name, const std::string& arguments, double target) {
    const auto times = median_seconds({on_cores(1, 2, arguments), on_cores(2, 1, arguments)});
    fmt::print("{:<24}{:>12.3f}{:>12.3f}{:>8}\n", name, times[0], times[1],
               verdicts.at_least(times[0] / times[1], target));
  };
  row("cholesky spd:6144", "cholesky spd:6144 --repeat 1", 0.92);
  row("cg stencil27:80", "cg stencil27:80 --repeat 3", 0.8);
  row("amr, standard", std::string(standard_amr), 0.92);
  row("amr, twice as fine", fmt::format("{}{} max_step=16", standard_amr, finer_amr), 0.92);
  row("amr, standard in 2-D", fmt::format("{} --dim 2 --repeat 5", standard_amr), 0.92);
}

void beside_scalapack(Verdicts& verdicts) {
  fmt::print("{:<24}{:>12}{:>12}{:>8}  block and grid rows\n", "seconds on two ranks", "Hetra",
             "ScaLAPACK", "ratio");
  for (const auto& [routine, matrix] : {std::pair("cholesky", "spd"), std::pair("lu", "random")}) {
    const std::string rival =
        "OPENBLAS_NUM_THREADS=1 " +
        launched(2, fmt::format(R"("$PROGRAMS/bench/scalapack" {} 6144 )", routine));
    const std::string best = Json::parse(output_of(rival)).at("best");
    const auto times = median_seconds(
        {on_cores(2, 1, fmt::format("{} {}:6144 --repeat 1", routine, matrix)), rival + best});
    fmt::print("{:<24}{:>12.3f}{:>12.3f}{:>8}  {}\n", routine, times[0], times[1],
               verdicts.at_least(times[1] / times[0], 1), best);
  }
}

// Of the largest process that the line starts. A child measures it, since a peak never falls.
double peak_megabytes(const std::string& line) {
  const pid_t child = fork();
  if (child == 0) {
    execl("/bin/sh", "sh", "-c", (line + " >/dev/null").c_str(), nullptr);
    _exit(1);
  }
  int status = 1;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  if (status != 0) throw Error("this failed: " + line);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void weigh_ranks(Verdicts& verdicts) {
  fmt::print("{:<24}{:>12}{:>12}{:>8}\n", "peak memory, MB", "one rank", "of eight", "ratio");
  const auto row = [&](const std::string& name, const std::string& arguments) {
    const double one = peak_megabytes(on_cores(1, 1, arguments));
    const double eight = peak_megabytes(on_cores(8, 1, arguments));
    fmt::print("{:<24}{:>12.0f}{:>12.0f}{:>8}\n", name, one, eight,
               verdicts.at_most(eight / one, 0.2));
  };
  const measure::TemporaryDirectory folder;
  setenv("FOLDER", folder.path().c_str(), 1);
  sparse::write_matrix_market(folder.path() / "a.mtx",
                              std::get<0>(sparse::load_matrix("stencil27:128")));
  row("spmv of a file", R"(spmv "$FOLDER/a.mtx" --output "$FOLDER/out.mtx")");
  row("cg of a file", R"(cg "$FOLDER/a.mtx" --output "$FOLDER/out.mtx")");
  for (const std::string problem : {"cholesky spd:10240", "lu random:10240"})
    row(problem, problem + " --output /dev/null");
  output_of(on_cores(1, 1, R"(invert random:6144 --output "$FOLDER/a.mtx")"));
  row("lu of a file, n = 6144", R"(lu "$FOLDER/a.mtx" --output /dev/null)");
  const std::string large = fmt::format(
      R"({} amr.n_cell=384 384 48 amr.max_grid_size=32 amr.chk_int=2 amr.plot_int=2 amr.chk_file="$FOLDER/chk" amr.plot_file="$FOLDER/plt")",
      standard_amr);
  row("amr with files", large + " max_step=2");
  row("amr, restarted", large + R"( max_step=3 amr.restart="$FOLDER/chk00002")");
}

void race_ranks(const std::vector<std::string>& given, Verdicts& verdicts) {
  setenv("PROGRAMS", HETRA_PROGRAMS, 1);
  setenv("EXAMPLES", HETRA_EXAMPLES, 1);
  setenv("MPIEXEC", HETRA_MPIEXEC, 1);
  setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 1);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  const std::vector<std::string> all{"speed", "scalapack", "memory"};
  for (const std::string& part : given.empty() ? all : given) {
    if (part == "speed") {
      beside_one_rank(verdicts);
    } else if (part == "scalapack") {
      beside_scalapack(verdicts);
    } else if (part == "memory") {
      weigh_ranks(verdicts);
    } else {
      throw UsageError("the parts are speed, scalapack and memory");
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::race_ranks);
}
