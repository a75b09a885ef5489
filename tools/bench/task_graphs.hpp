// Graphs of small tasks, and how Hetra runs them.
#pragma once

#include <hetra/hetra.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace hetra::bench {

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

inline Graph round_robin(Index cells, Index tasks) {
  Graph graph{cells};
  for (Index n = 0; n < tasks; ++n) graph.nodes.push_back({n % cells});
  return graph;
}

inline Graph stencil(Index width, Index tasks) {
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

inline Graph cholesky(Index tiles) {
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
[[gnu::noinline]] inline void update(Cell& cell, std::uint64_t inputs, int rounds) {
  std::uint64_t value = cell.value * 3 + inputs;
  for (int round = 0; round < rounds; ++round) value = value * value + 1;
  cell.value = value + cell.value / 7 + inputs / 3;
}

inline void run_node(const Node& node, Cell* cells, int rounds) {
  std::uint64_t inputs = 0;
  for (int i = 0; i < node.input_count; ++i) inputs += cells[node.inputs[i]].value;
  update(cells[node.target], inputs, rounds);
}

inline std::vector<Cell> sequentially(const Graph& graph, int rounds) {
  std::vector<Cell> cells(graph.cells);
  for (const Node& node : graph.nodes) run_node(node, cells.data(), rounds);
  return cells;
}

class HetraRun {
 public:
  HetraRun(Runtime& runtime, const Graph& graph, int rounds, bool as_slices)
      : runtime_(runtime), graph_(graph), rounds_(rounds), cells_(graph.cells) {
    // Wrapping a part of live memory gives a slice of it.
    const Buffer<Cell> whole = as_slices ? runtime.wrap(cells_) : Buffer<Cell>();
    for (Cell& cell : cells_) buffers_.push_back(runtime.wrap(std::span(&cell, 1)));
  }

  // Only as the first run.
  void run_and_check() {
    (*this)();
    if (cells_ != sequentially(graph_, rounds_)) throw Error("wrong result");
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

inline double nanoseconds_each(double time, const Graph& graph) {
  return time * 1e9 / static_cast<double>(graph.nodes.size());
}

}  // namespace hetra::bench
