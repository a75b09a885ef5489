#include <hetra/hetra.hpp>
#include <hetra/sparse/graph.hpp>

#include <fmt/core.h>

#include <utility>

#include "column_spans.hpp"

namespace hetra::sparse {
namespace {

constexpr std::int32_t unreached = -1;

constexpr Kernel mark_source{"bfs start", [](auto vertex, auto source, auto distances) {
                               distances[vertex] = k::select(vertex == source, 0, unreached);
                             }};

constexpr Kernel visit_neighbours{
    "bfs", [](auto i, auto frontier, auto starts, auto targets, auto distance, auto distances,
              auto next, auto count) {
      const auto vertex = frontier[i];
      k::for_each(starts[vertex], starts[vertex + 1], [&](auto edge) {
        const auto target = targets[edge];
        k::when(k::atomic_compare_exchange(distances[target], unreached, distance) == unreached,
                [&] { next[k::atomic_add(count[0], 1)] = target; });
      });
    }};

}  // namespace

Graph::Graph(Runtime& runtime, std::int32_t rows, std::int32_t cols,
             std::span<const std::int64_t> starts, std::span<const std::int32_t> columns)
    : runtime_(&runtime), starts_(runtime.wrap(starts)), targets_(runtime.wrap(columns)) {
  if (rows != cols) throw UsageError(fmt::format("the matrix is {} x {}, not square", rows, cols));
  if (rows < 0 || std::ssize(starts) != Index{rows} + 1) {
    throw UsageError(
        fmt::format("a graph needs all {} rows of its matrix, which cannot have {} row starts",
                    rows, starts.size()));
  }
  const ColumnSpans checked({starts, columns, cols}, {});
}

Traversal Graph::breadth_first(Index source) const {
  Runtime& runtime = *runtime_;
  const Index vertices = starts_.size() - 1;
  if (source < 0 || source >= vertices) {
    throw UsageError(fmt::format("a graph of {} vertices has no vertex {}", vertices, source));
  }
  Traversal found{runtime.buffer<std::int32_t>(vertices), 0, -1};
  auto frontier = runtime.buffer<std::int32_t>(vertices);
  auto next = runtime.buffer<std::int32_t>(vertices);
  const auto count = runtime.buffer<std::int32_t>(1);
  runtime.parallel_for(vertices, mark_source, source, out(found.distances));
  runtime.host_view(overwrite(frontier.slice(0, 1)))[0] = static_cast<std::int32_t>(source);
  for (Index size = 1; size > 0; std::swap(frontier, next)) {
    found.reached += size;
    ++found.depth;
    runtime.host_view(overwrite(count))[0] = 0;
    runtime.parallel_for(size, visit_neighbours, in(frontier), in(starts_), in(targets_),
                         static_cast<std::int32_t>(found.depth + 1), inout(found.distances),
                         out(next), inout(count));
    size = runtime.host_view(in(count))[0];
  }
  return found;
}

}  // namespace hetra::sparse
