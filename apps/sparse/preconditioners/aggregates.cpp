#include "preconditioners/aggregates.hpp"

#include <algorithm>
#include <ranges>

namespace hetra::sparse {

Aggregates aggregate(const StrongGraph& graph, const Box<1>& rows) {
  const Index first = rows.lo[0];
  Aggregates made{std::vector(static_cast<std::size_t>(rows.size()), Aggregates::none)};
  const auto entries_of = [&](Index row) {
    return std::views::iota(graph.pattern.start(first + row), graph.pattern.start(first + row + 1));
  };
  // Calls `visit` with each strong neighbour among the rows, until it returns true.
  const auto any_neighbour = [&](Index row, const auto& visit) {
    for (const Index at : entries_of(row)) {
      const Index other = graph.pattern.columns[at] - first;
      if (graph.is_strong[at] != 0 && other >= 0 && other < rows.size() && visit(other))
        return true;
    }
    return false;
  };
  const auto is_taken = [&](Index row) { return made.of_row[row] != Aggregates::none; };
  const auto is_tied = [&](Index row) {
    return std::ranges::any_of(entries_of(row), [&](Index at) { return graph.is_strong[at] != 0; });
  };

  for (Index root = 0; root < rows.size(); ++root) {
    if (is_taken(root) || any_neighbour(root, is_taken) || !is_tied(root)) continue;
    made.of_row[root] = made.count;
    any_neighbour(root, [&](Index other) {
      made.of_row[other] = made.count;
      return false;
    });
    ++made.count;
  }
  // Each row that is left has a neighbour in one of those, or no strong entry. Joining only those
  // keeps an aggregate from growing along a chain of rows.
  std::vector<std::int32_t> joined = made.of_row;
  for (Index row = 0; row < rows.size(); ++row) {
    if (is_taken(row)) continue;
    any_neighbour(row, [&](Index other) {
      joined[row] = made.of_row[other];
      return is_taken(other);
    });
  }
  made.of_row = std::move(joined);
  return made;
}

}  // namespace hetra::sparse
