// For a matrix whose block columns are each dealt to several ranks, as on a grid of ranks.
#pragma once

#include <optional>

#include "group.hpp"
#include "tiling.hpp"

namespace hetra::dense {

// A workspace with a block of rows, a strip, for each row of the grid. A rank owns its strip where
// it owns the matrix's columns. So it can collect there what all of its tiles in a column have for
// the others, and send one block in place of those tiles.
template <class T>
class Strips {
 public:
  // None if ranks own whole columns, or pieces that the tiling's blocks do not fit.
  static std::optional<Strips> of(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a);

  const Part<T>& work() const { return work_; }
  Span all() const { return {0, count_ * block_}; }
  // The strip of the rank that owns this row of the matrix, as high as the panel is wide.
  Span strip_of(Index row, Span panel) const {
    const Index first = row / dealt_ % count_ * block_;
    return {first, first + panel.size()};
  }

  // A group over the strips. Calls expand(the strip's rows, its tiles' rows among `rows`, a block
  // column). more(the group, the reach of those tiles for some columns) gives the further accesses.
  using Expand = std::function<void(Span strip, const std::vector<Span>& tiles, Span column)>;
  void submit(const char* name, Span panel, Rectangle among, const Expand& expand,
              const auto& more) const {
    const Group<T> group(*graph_, work_, {all(), among.cols});
    const auto each = [&](Rectangle part) {
      for (const Span strip : cut(part.rows, block_)) {
        const std::vector<Span> tiles = rows_for(strip, among.rows);
        for (const Span column : cut(part.cols, block_))
          expand({strip.begin, strip.begin + panel.size()}, tiles, column);
      }
    };
    // Without `cols`, in the part's own columns.
    const auto tiles_in = [this, among](std::optional<Span> cols) {
      return [this, among, cols](Rectangle part) {
        std::vector<Rectangle> tiles;
        for (const Span rows : rows_for(part.rows, among.rows))
          tiles.push_back({rows, cols.value_or(part.cols)});
        return tiles;
      };
    };
    std::apply([&](const auto&... further) { group.submit(name, each, further...); },
               more(group, tiles_in));
  }

 private:
  Strips(const Graph<T>& graph, Index block, Index dealt, Index count, Index cols)
      : graph_(&graph),
        block_(block),
        dealt_(dealt),
        count_(count),
        work_(graph.matrix(count * block, cols)) {}

  // The matrix's rows among `rows` that belong to the strips which begin in `strips`.
  std::vector<Span> rows_for(Span strips, Span rows) const;

  const Graph<T>* graph_;
  Index block_;
  Index dealt_;  // the rows that a rank gets in its turn
  Index count_;
  Part<T> work_;
};

// The rest of the matrix loses the product of the panel and these rows of `factors`.
template <class T>
void subtract_from_rest(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, Span panel,
                        const Part<T>& factors, Span rows);

}  // namespace hetra::dense
