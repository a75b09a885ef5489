// What --trace adds to a task: while the program runs, and until the file is complete.
#include <hetra/hetra.hpp>

#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "measure/temporary_directory.hpp"
#include "race.hpp"
#include "task_graphs.hpp"

namespace hetra::bench {
namespace {

struct Times {
  double running = 0;
  double closing = 0;
  double bytes = 0;
};

Times run_once(Config config, const Graph& graph, bool traced) {
  const measure::TemporaryDirectory folder;
  if (traced) config.trace = folder.path() / "trace.json";
  std::optional<Runtime> runtime(config);
  HetraRun run(*runtime, graph, 0, false);
  const double running = seconds(std::ref(run));
  const double closing = seconds([&] { runtime.reset(); });
  return {running, closing,
          traced ? static_cast<double>(std::filesystem::file_size(config.trace)) : 0};
}

void compare(const Config& config, const char* name, const Graph& graph, int turns) {
  const auto times = measure::take_turns<Times>({[&] { return run_once(config, graph, false); },
                                                 [&] { return run_once(config, graph, true); }},
                                                {.count = turns, .untimed = 0});
  const auto each = [&](const std::vector<Times>& runs, double Times::* figure) {
    std::vector<double> values(runs.size());
    std::ranges::transform(runs, values.begin(), figure);
    return median(values) / static_cast<double>(graph.nodes.size());
  };
  const double off = each(times[0], &Times::running) * 1e9;
  const double on = each(times[1], &Times::running) * 1e9;
  fmt::print("{:12} {:9} {:7.0f} {:7.0f} {:+7.0f} {:9.0f} {:7.0f}\n", name, graph.nodes.size(), off,
             on, on - off, each(times[1], &Times::closing) * 1e9, each(times[1], &Times::bytes));
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  using namespace hetra::bench;
  const hetra::Config config = hetra::Config::from_args(argc, argv);
  fmt::print("ns and bytes a task\n{:12} {:>9} {:>7} {:>7} {:>7} {:>9} {:>7}\n", "graph", "tasks",
             "off", "on", "added", "at exit", "bytes");
  constexpr hetra::Index tasks = 250'000;
  compare(config, "independent", round_robin(4096, tasks), 41);
  compare(config, "chain", round_robin(1, tasks), 41);
  compare(config, "stencil", stencil(8, tasks), 41);
  compare(config, "cholesky", cholesky(113), 41);
  // So long that the writer has to keep up.
  compare(config, "stencil", stencil(8, 20 * tasks), 3);
}
