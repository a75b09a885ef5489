// amr [amrex] [sync] [boxes] [tube] [simulated] [cuda] [--amrex=PROGRAM] [--inputs=FILE]: the
// single vortex in three dimensions, and Sod's tube. Without a part, it runs all but cuda.
#include <fmt/core.h>
#include <malloc.h>

#include <cmath>
#include <cstdlib>

#include "amr/problems/accuracy.hpp"
#include "amr/problems/standard_case.hpp"
#include "race.hpp"
#include "runs/amr.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

using Case = amr::Example;

amr::Outcome run_once(const Config& config, const Case& given) {
  Runtime runtime(config);
  return run_case(runtime, given);
}

Case with_barriers(Case given) {
  given.settings.is_synchronous = true;
  return given;
}

// Four levels, with 9 million cells on the finest.
Case large_case(Index steps) {
  Case large = amr::standard_case(3);
  large.settings.domain.n_cell = {128, 128, 32};
  large.settings.domain.prob_hi[2] = 0.25;
  large.settings.levels.assign(4, {.max_grid_size{64, 64, 64}});
  large.settings.cfl = 0.9;
  large.advection.phierr.push_back(1.5);
  large.max_step = steps;
  return large;
}

// Both times include starting up. The shell gets the names in variables, so they stay text.
void beside_amrex(const std::string& program, const std::string& inputs, Verdicts& verdicts) {
  const std::vector<std::string> quiet{"amr.plot_int=-1", "amr.do_tracers=0", "amr.v=0"};
  const Case given = inputs.empty() ? amr::standard_case(3) : Case(amr::Inputs(inputs, quiet), 3);
  double updates = 0;
  std::vector<std::function<void()>> rivals{[&] {
    updates = static_cast<double>(run_once({.devices = "cpu"}, given).last.progress.cell_updates);
  }};
  if (!program.empty()) {
    if (inputs.empty()) throw UsageError("--amrex needs --inputs");
    setenv("PEER", program.c_str(), 1);
    setenv("INPUTS", inputs.c_str(), 1);
    rivals.emplace_back([] {
      if (std::system(R"("$PEER" "$INPUTS" amr.plot_int=-1 amr.do_tracers=0 amr.v=0 >/dev/null)") !=
          0) {
        throw Error("AMReX's program failed");
      }
    });
  }
  const std::vector<double> times = race(rivals, 5, 1);
  fmt::print("Hetra  {:.2f} s, {:.1f} million cell updates a second\n", times[0],
             updates / times[0] / 1e6);
  if (!program.empty()) {
    fmt::print("AMReX  {:.2f} s, {} times as long\n", times[1],
               verdicts.at_least(times[1] / times[0], 5));
  }
}

void beside_barriers(Verdicts& verdicts) {
  Case given = amr::standard_case(3);
  given.max_step = 30;
  const auto times = race({[&] { run_once({.devices = "cpu"}, given); },
                           [&] { run_once({.devices = "cpu"}, with_barriers(given)); }},
                          15, 1);
  fmt::print("CPU, 30 steps: {:.3f} s, and with barriers {:.3f} s, {} times as long\n", times[0],
             times[1], verdicts.at_least(times[1] / times[0], 1));
}

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

// A deeper domain has more boxes of the same sizes, with the same solution in each layer.
void with_more_boxes(Verdicts& verdicts) {
  struct Figures {
    double boxes = 0, nanoseconds = 0, bytes = 0;
  };
  const auto at_depth = [](int depth) {
    return [depth] {
      Case given = amr::standard_case(3);
      given.settings.domain.n_cell[2] *= depth;
      given.settings.domain.prob_hi[2] *= depth;
      given.max_step = 6;
      Runtime runtime({.devices = "cpu"});
      const double before = heap_bytes();
      Figures figures;
      const amr::Outcome outcome =
          run_case(runtime, given, amr::Gather::on_owner, [&](const amr::Simulation& simulation) {
            double cells = figures.boxes = 0;
            for (const auto& level : simulation.levels()) {
              figures.boxes += static_cast<double>(level.grids);
              cells += static_cast<double>(level.cells);
            }
            figures.bytes = std::max(figures.bytes, (heap_bytes() - before) / cells);
          });
      figures.nanoseconds =
          1e9 * outcome.steps.seconds / static_cast<double>(outcome.last.progress.cell_updates);
      return figures;
    };
  };
  std::optional<Figures> last;
  for (auto runs :
       measure::take_turns<Figures>({at_depth(2), at_depth(20), at_depth(200)}, {5, 1, 0})) {
    std::ranges::sort(runs, {}, &Figures::nanoseconds);
    const Figures& own = runs[runs.size() / 2];
    fmt::print("{:6} boxes: {:.1f} ns an update, {:.0f} bytes a cell", own.boxes, own.nanoseconds,
               own.bytes);
    if (last) {
      fmt::print(", {} and {} times as much",
                 verdicts.at_most(own.nanoseconds / last->nanoseconds, 1.2),
                 verdicts.at_most(own.bytes / last->bytes, 1.2));
    }
    fmt::print("\n");
    last = own;
  }
}

// Adaptive, and on one grid with the finest cells. Both have the same error.
void beside_uniform_grid() {
  for (const std::size_t levels : {3U, 4U}) {
    Case adaptive;
    adaptive.gas = {.states{{{1, {}, 1}, {0.125, {}, 0.1}}}, .split{0.5, HUGE_VAL}, .jumps{0.02}};
    adaptive.settings = {.domain{.n_cell{128, 8, 1}, .prob_hi{1, 0.0625, 1}, .is_periodic{}},
                         .levels{levels, {.max_grid_size{128, 128, 128}}},
                         .cfl = 0.5};
    adaptive.stop_time = 0.2;
    adaptive.shows_progress = false;
    Case uniform = adaptive;
    uniform.settings.levels.resize(1);
    uniform.settings.domain.n_cell = {128 << (levels - 1), 8 << (levels - 1), 1};
    std::array<double, 2> errors{};
    const auto solve = [](const Case& given, double& error) {
      error = amr::Accuracy(given, run_once({.devices = "cpu"}, given).last).l1_error.value();
    };
    const auto times =
        race({[&] { solve(adaptive, errors[0]); }, [&] { solve(uniform, errors[1]); }}, 5, 1);
    fmt::print(
        "Sod, {} levels: {:.2f} s for an error of {:.3g}; uniform: {:.1f} times as long for "
        "{:.3g}\n",
        levels, times[0], errors[0], times[1] / times[0], errors[1]);
  }
}

// Returns the seconds of the steps.
double on_devices(const Config& config, const char* name, const Case& given) {
  if (config.simulate.empty()) run_once(config, given);  // which compiles the kernels
  const amr::Outcome own = run_once(config, given);
  const auto updates = static_cast<double>(own.last.progress.cell_updates);
  const amr::Accuracy accuracy(given, own.last);
  if (!(accuracy.mass_drift < 1e-12) || !(accuracy.l1_error.value_or(0) <= 6e-4)) {
    throw Error(fmt::format("the {} case on {} has a wrong result", name, config.devices));
  }
  const double on_cpu = config.devices.starts_with("cpu") ? own.steps.parts[0].work : 0;
  fmt::print("{}{:9}{:9}{:9.4f} s {:7.0f} million a second, {:3.0f}% on the CPU{}\n",
             config.simulate.empty() ? "" : "simulated ", name, config.devices, own.steps.seconds,
             updates / own.steps.seconds / 1e6, 100 * on_cpu / updates,
             given.settings.is_synchronous ? ", with barriers" : "");
  return own.steps.seconds;
}

void on_gpus(const std::string& platform, Verdicts& verdicts) {
  const auto with = [&](const char* devices) {
    return Config{.devices = devices, .simulate = platform};
  };
  on_devices(with("cpu,cuda"), "standard", amr::standard_case(3));
  const Case large = large_case(4);
  on_devices(with("cpu,cuda"), "large", large);
  const double all = on_devices(with("cuda"), "large", large);
  const double barriers = on_devices(with("cuda"), "large", with_barriers(large));
  if (platform.empty()) return;
  const double one = on_devices(with("cuda:0"), "large", large);
  fmt::print("four GPUs are {} times as fast as one, and {} times as fast as with barriers\n",
             verdicts.at_least(one / all, 3.4), verdicts.at_least(barriers / all, 1.5));
}

void race_amr(const std::vector<std::string>& arguments, Verdicts& verdicts) {
  std::string program;
  std::string inputs;
  std::vector<std::string> parts;
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    (argument.starts_with("--amrex=")    ? program
     : argument.starts_with("--inputs=") ? inputs
                                         : parts.emplace_back()) = value;
  }
  if (parts.empty()) parts = {"amrex", "sync", "boxes", "tube", "simulated"};
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  for (const std::string& part : parts) {
    if (part == "amrex") {
      beside_amrex(program, inputs, verdicts);
    } else if (part == "sync") {
      beside_barriers(verdicts);
    } else if (part == "boxes") {
      with_more_boxes(verdicts);
    } else if (part == "tube") {
      beside_uniform_grid();
    } else if (part == "simulated" || part == "cuda") {
      on_gpus(part == "cuda" ? "" : "node", verdicts);
    } else {
      throw UsageError("the parts are amrex, sync, boxes, tube, simulated and cuda");
    }
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) { return hetra::bench::judge(argc, argv, hetra::bench::race_amr); }
