// The cost of a task: beside OpenMP's `depend`, and as tasks, buffers and slices multiply.
#include <hetra/hetra.hpp>

#include <fmt/core.h>
#include <sys/resource.h>

#include <ctime>

#include "race.hpp"
#include "task_graphs.hpp"

namespace hetra::bench {
namespace {

void with_openmp(const Graph& graph, std::vector<Cell>& storage, int rounds, int threads) {
  Cell* cells = storage.data();
#pragma omp parallel num_threads(threads)
#pragma omp single
  for (const Node& each : graph.nodes) {
    const Node* node = &each;
#pragma omp task depend(inout : cells[node->target]) \
    depend(iterator(i = 0 : node -> input_count), in : cells[node->inputs[i]])
    run_node(*node, cells, rounds);
  }
}

void beside_openmp(Runtime& runtime, const char* name, const Graph& graph, int rounds = 0) {
  const int cores = runtime.devices()[0].compute_units;
  HetraRun hetra(runtime, graph, rounds, false);
  hetra.run_and_check();
  std::vector<Cell> cells(graph.cells);
  const auto times = race({std::ref(hetra), [&] { with_openmp(graph, cells, rounds, cores); },
                           [&] { cells = sequentially(graph, rounds); }},
                          7, 1);
  fmt::print("{:12} body {:5.0f} ns: Hetra {:5.0f}, OpenMP {:5.0f} ns a task", name,
             nanoseconds_each(times[2], graph), nanoseconds_each(times[0], graph),
             nanoseconds_each(times[1], graph));
  if (rounds > 0)
    fmt::print("; efficiency {:.2f} and {:.2f}", times[2] / cores / times[0],
               times[2] / cores / times[1]);
  fmt::print("\n");
}

void ten_times(Runtime& runtime, const char* name, const Graph& small, const Graph& large,
               bool as_slices = false) {
  HetraRun few(runtime, small, 0, as_slices);
  HetraRun many(runtime, large, 0, as_slices);
  few.run_and_check();
  many.run_and_check();
  const auto times = race({std::ref(few), std::ref(many)}, 7, 1);
  fmt::print("{:28} {:4.0f} and {:4.0f} ns a task\n", name, nanoseconds_each(times[0], small),
             nanoseconds_each(times[1], large));
}

// Each task reads a whole vector, which others have written a slice each.
double nanoseconds_for_wide_reads(Runtime& runtime, Index slices) {
  auto x = runtime.buffer<double>(slices);
  auto y = runtime.buffer<double>(slices);
  constexpr Index tasks = 200'000;
  const auto sweeps = [&] {
    for (Index n = 0; n < tasks; ++n) {
      if (n % slices == 0) std::swap(x, y);
      runtime.submit("row", [](auto, auto) {}, in(x), out(y.slice(n % slices, n % slices + 1)));
    }
    runtime.wait();
  };
  return race({sweeps}, 7, 1)[0] * 1e9 / tasks;
}

void backlog_and_idleness(Runtime& runtime) {
  const auto cell = runtime.buffer<int>(1);
  runtime.submit(
      "stall", [](auto) { std::this_thread::sleep_for(std::chrono::seconds(1)); }, out(cell));
  for (int i = 0; i < 2'000'000; ++i) runtime.submit("link", [](auto) {}, inout(cell));
  runtime.wait();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  fmt::print("two million tasks behind a stalled one: {} MiB; then idle: {:.2f}% of a core\n",
             usage.ru_maxrss / 1024,
             100.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  using namespace hetra::bench;
  hetra::Runtime runtime(hetra::Config::from_args(argc, argv));
  backlog_and_idleness(runtime);
  constexpr hetra::Index tasks = 200'000;
  beside_openmp(runtime, "independent", round_robin(4096, tasks));
  beside_openmp(runtime, "chain", round_robin(1, tasks));
  beside_openmp(runtime, "stencil", stencil(8, tasks));
  beside_openmp(runtime, "cholesky", cholesky(100));
  beside_openmp(runtime, "stencil", stencil(8, 40'000), 1800);
  beside_openmp(runtime, "stencil", stencil(8, 10'000), 9000);
  ten_times(runtime, "200,000 and 2,000,000 tasks", stencil(8, tasks), stencil(8, 10 * tasks));
  ten_times(runtime, "1,000 and 10,000 buffers", stencil(500, tasks), stencil(5000, tasks));
  ten_times(runtime, "1,000 and 10,000 slices", stencil(500, tasks), stencil(5000, tasks), true);
  fmt::print("{:28} {:4.0f} and {:4.0f} ns a task\n", "the same, each reading all",
             nanoseconds_for_wide_reads(runtime, 1000),
             nanoseconds_for_wide_reads(runtime, 10'000));
}
