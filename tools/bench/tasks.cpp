// The cost of a task: beside OpenMP's `depend`, and as tasks, buffers and slices multiply.
#include <hetra/hetra.hpp>

#include <fmt/core.h>
#include <sys/resource.h>

#include <array>
#include <ctime>

#include "race.hpp"

namespace hetra::bench {
namespace {

// A task updates one cell from up to three others.
struct Node {
  Index target = 0;
  int input_count = 0;
  std::array<Index, 3> inputs{};
};

struct Graph {
  Index cells = 0;
  std::vector<Node> nodes;
};

Graph round_robin(Index cells, Index tasks) {
  Graph graph{cells};
  for (Index n = 0; n < tasks; ++n) graph.nodes.push_back({n % cells});
  return graph;
}

Graph stencil(Index width, Index tasks) {
  Graph graph{2 * width};
  for (Index n = 0; n < tasks; ++n) {
    const Index from = n / width % 2 * width;
    graph.nodes.push_back(
        {width - from + n % width,
         3,
         {from + (n + width - 1) % width, from + n % width, from + (n + 1) % width}});
  }
  return graph;
}

Graph cholesky(Index tiles) {
  Graph graph{tiles * tiles};
  for (Index step = 0; step < tiles; ++step) {
    const auto panel = [&](Index row) { return row * tiles + step; };
    graph.nodes.push_back({panel(step)});
    for (Index i = step + 1; i < tiles; ++i) graph.nodes.push_back({panel(i), 1, {panel(step)}});
    for (Index i = step + 1; i < tiles; ++i) {
      for (Index j = step + 1; j <= i; ++j) {
        graph.nodes.push_back({i * tiles + j, i == j ? 1 : 2, {panel(i), panel(j)}});
      }
    }
  }
  return graph;
}

struct alignas(64) Cell {
  std::uint64_t value = 1;
  bool operator==(const Cell&) const = default;
};

// Each round needs the one before, so the time grows with `rounds` and the order shows.
[[gnu::noinline]] void update(Cell& cell, std::uint64_t inputs, int rounds) {
  std::uint64_t value = cell.value * 3 + inputs;
  for (int round = 0; round < rounds; ++round) value = value * value + 1;
  cell.value = value + cell.value / 7 + inputs / 3;
}

void run_node(const Node& node, Cell* cells, int rounds) {
  std::uint64_t inputs = 0;
  for (int i = 0; i < node.input_count; ++i) inputs += cells[node.inputs[i]].value;
  update(cells[node.target], inputs, rounds);
}

std::vector<Cell> sequentially(const Graph& graph, int rounds) {
  std::vector<Cell> cells(graph.cells);
  for (const Node& node : graph.nodes) run_node(node, cells.data(), rounds);
  return cells;
}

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

class HetraRun {
 public:
  HetraRun(Runtime& runtime, const Graph& graph, int rounds, bool as_slices)
      : runtime_(runtime), graph_(graph), rounds_(rounds), cells_(graph.cells) {
    // Wrapping a part of live memory gives a slice of it.
    const Buffer<Cell> whole = as_slices ? runtime.wrap(cells_) : Buffer<Cell>();
    for (Cell& cell : cells_) buffers_.push_back(runtime.wrap(std::span(&cell, 1)));
    (*this)();
    if (cells_ != sequentially(graph, rounds)) throw Error("wrong result");
  }

  void operator()() {
    const auto body = [rounds = rounds_](auto target, auto... inputs) {
      update(target[0], (inputs[0].value + ... + 0), rounds);
    };
    for (const Node& node : graph_.nodes) {
      const auto submit = [&](auto... i) {
        runtime_.submit("node", body, inout(buffers_[node.target]),
                        in(buffers_[node.inputs[i]])...);
      };
      if (node.input_count == 0) submit();
      if (node.input_count == 1) submit(0);
      if (node.input_count == 2) submit(0, 1);
      if (node.input_count == 3) submit(0, 1, 2);
    }
    runtime_.wait();
  }

 private:
  Runtime& runtime_;
  const Graph& graph_;
  int rounds_;
  std::vector<Cell> cells_;
  std::vector<Buffer<Cell>> buffers_;
};

double nanoseconds_each(double time, const Graph& graph) {
  return time * 1e9 / static_cast<double>(graph.nodes.size());
}

void beside_openmp(Runtime& runtime, const char* name, const Graph& graph, int rounds = 0) {
  const int cores = runtime.devices()[0].compute_units;
  HetraRun hetra(runtime, graph, rounds, false);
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
