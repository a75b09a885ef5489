#include "grid_swaps.hpp"

namespace hetra::dense {
namespace {

// Nobody knows the pivots when the messages are planned. So each rank exchanges rows between its
// tiles and its own copy of the panel's rows. That is right since only those rows ever move down.
template <class T>
void swap_into_strips(const Graph<T>& graph, const Tiling& tiling, const Strips<T>& strips,
                      const Part<T>& a, const Buffer<Pivot>& pivots, Span panel, Span cols) {
  const auto swap = [&](Span strip, const std::vector<Span>& tiles, Span column) {
    const Heading heading{.name = "swap rows",
                          .priority = tiling.priority(panel, column),
                          .elements = 2 * panel.length() * column.length()};
    graph.submit(
        heading,
        [panel](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> top, Tile<T> copy) {
          algebra.copy(top, copy);
          algebra.swap_between(copy, copy, rows, panel.begin);
        },
        read(pivots), read(a(panel, column)), overwrite(strips.work()(strip, column)));
    for (const Span own : tiles) {
      graph.submit(
          heading,
          [own](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> copy, Tile<T> tile) {
            algebra.swap_between(copy, tile, rows, own.begin);
          },
          read(pivots), update(strips.work()(strip, column)), update(a(own, column)));
    }
  };
  strips.submit("swap rows", panel, {{panel.end, a.rows()}, cols}, swap,
                [&](const Group<T>& group, const auto& tiles_in) {
                  return std::tuple(group.updates(a, tiles_in(std::nullopt)),
                                    group.reads(a, in_columns(panel)), in(pivots));
                });
}

}  // namespace

// Each of the panel's rows is then taken from the strip of the rank that had its pivot.
template <class T>
void swap_on_grid(const Graph<T>& graph, const Tiling& tiling, const Strips<T>& strips,
                  const Part<T>& a, const Buffer<Pivot>& pivots, Span panel, Span cols,
                  bool solves) {
  swap_into_strips(graph, tiling, strips, a, pivots, panel, cols);
  const auto pick = [strips, panel](const Algebra<T>& /*algebra*/, Tile<Pivot> rows, Tile<T> all,
                                    Tile<T> top) {
    std::vector<Index> sources;
    sources.reserve(static_cast<std::size_t>(top.rows));
    for (Index i = 0; i < top.rows; ++i)
      sources.push_back(strips.strip_of(rows(i, 0) - 1, panel).begin + i);
    for (Index j = 0; j < top.cols; ++j) {
      for (Index i = 0; const Index source : sources) top(i++, j) = all(source, j);
    }
  };
  const auto solve = [](const Algebra<T>& algebra, Tile<T> l, Tile<T> u) {
    algebra.solve(1, Triangular<T>::lower(l, Triangular<T>::ones), u);
  };
  const auto finish = [&](Rectangle part) {
    for (const Span column : cut(part.cols, tiling.outer)) {
      const Index priority = tiling.priority(panel, column);
      graph.submit({"pick rows", 0, priority, Reach::host, 2 * panel.length() * column.length()},
                   pick, read(pivots), read(strips.work()(strips.all(), column)),
                   overwrite(a(panel, column)));
      if (!solves) continue;
      graph.submit({"trsm", panel.length() * panel.length() * column.length(), priority}, solve,
                   read(a(panel, panel)), update(a(panel, column)));
    }
  };
  const Group<T> group(graph, a, {{panel.begin, panel.begin + 1}, cols});
  group.submit("pick rows", finish, group.updates(a, in_columns(panel)),
               group.reads(strips.work(), in_columns(strips.all())),
               group.reads(a, always({panel, {panel.begin, solves ? panel.end : panel.begin}})),
               in(pivots));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                         \
  template void swap_on_grid(const Graph<T>&, const Tiling&, const Strips<T>&, const Part<T>&, \
                             const Buffer<Pivot>&, Span, Span, bool);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
