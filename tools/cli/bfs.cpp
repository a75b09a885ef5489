#include <hetra/runtime.hpp>
#include <hetra/sparse/graph.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>

#include "commands.hpp"
#include "files.hpp"
#include "run_report.hpp"

namespace hetra::cli {
namespace {

// Distances are right if no edge skips one, and each but the source's comes from an edge. Returns
// the edges that leave reached vertices.
template <class T>
Index check_distances(const sparse::Csr<T>& graph, Index source,
                      std::span<const std::int32_t> distances) {
  const auto wrong = [](Index vertex) {
    return Error(fmt::format("the distance of vertex {} is wrong", vertex + 1));
  };
  std::vector<bool> explained(distances.size());
  explained[source] = distances[source] == 0;
  Index edges = 0;
  for (Index from = 0; from < graph.rows; ++from) {
    if (distances[from] < 0) continue;
    for (Index edge = graph.starts[from]; edge < graph.starts[from + 1]; ++edge, ++edges) {
      const Index to = graph.columns[edge];
      if (distances[to] < 0 || distances[to] > distances[from] + 1) throw wrong(to);
      if (distances[to] == distances[from] + 1) explained[to] = true;
    }
  }
  for (Index vertex = 0; vertex < graph.rows; ++vertex) {
    if (!explained[vertex] && (distances[vertex] != -1 || vertex == source)) throw wrong(vertex);
  }
  return edges;
}

template <class T>
Index source_in(const sparse::Csr<T>& graph, const SparseOptions& options) {
  if (graph.rows != graph.cols || graph.rows == 0) {
    throw UsageError(fmt::format("{}: a graph is a square matrix with rows, and this is {} x {}",
                                 options.matrix, graph.rows, graph.cols));
  }
  if (options.source) {
    if (*options.source >= 1 && *options.source <= graph.rows) return *options.source - 1;
    throw UsageError(
        fmt::format("--source: {} is not a row from 1 to {}", *options.source, graph.rows));
  }
  const auto degree = [&](Index row) { return graph.starts[row + 1] - graph.starts[row]; };
  Index best = 0;
  for (Index row = 1; row < graph.rows; ++row) {
    if (degree(row) > degree(best)) best = row;
  }
  return best;
}

template <class T>
Report traverse(Runtime& runtime, const SparseOptions& options, const sparse::Csr<T>& csr) {
  const Index source = source_in(csr, options);
  const sparse::Graph graph(runtime, csr);
  sparse::Traversal found;
  const auto samples = measure::samples_of(repetitions(runtime, options.repeat), [&] {
    return measure::sample_of(runtime, [&] { found = graph.breadth_first(source); });
  });
  const auto view = runtime.host_view(in(found.distances));
  const Index edges = check_distances(csr, source, {view.begin(), view.end()});
  if (options.output) {
    const std::vector<double> column(view.begin(), view.end());
    sparse::write_matrix_market<double>(*options.output, column, csr.rows, 1);
  }
  return with_devices(runtime, samples,
                      {{{"matrix", options.matrix},
                        {"vertices", std::int64_t{csr.rows}},
                        {"source", source + 1},
                        {"reached", found.reached},
                        {"depth", found.depth},
                        {"edges_followed", edges},
                        seconds_field(measure::typical(samples).seconds)}});
}

}  // namespace

Report bfs(const Config& config, const SparseOptions& options) {
  if (config.dry_run) throw UsageError("--dry-run: the course of bfs depends on what it computes");
  require_own_files(config, {options.matrix}, {{"--output", options.output}});
  Runtime runtime(config);
  const sparse::Matrix matrix = sparse::load_matrix(options.matrix);
  return std::visit([&](const auto& csr) { return traverse(runtime, options, csr); }, matrix);
}

}  // namespace hetra::cli
